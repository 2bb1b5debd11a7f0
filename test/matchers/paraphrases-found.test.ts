// The figures of docs/duplicates.md. The paraphrases are model-written, and so are the labels below.
import { beforeEach, describe, expect, test, vi } from 'vitest'
import { dataset } from 'vitest-llm-data'
import { toBeDisjointFrom } from '../../dist/src/checks/disjoint/check.js'
import { createContext } from '../../dist/src/core/context.js'
import { eachPlace } from '../../dist/src/core/places.js'
import { invoke, runCheck } from '../../dist/src/run/check.js'
import { collect, DATA, has } from '../support/index.ts'
import { ONNX_ENV } from '../support/onnx.ts'

/** The odd rows that really ask what an even row asks. */
const REPEATED = {
  gsm8k: [761, 1317],
  nq: [
    151, 213, 339, 447, 627, 727, 1119, 1133, 1343, 1377, 1441, 1531, 1539, 1545, 1559, 1629, 1651, 1899, 1917, 2025,
    2145, 2165, 2189, 2203, 2207, 2305, 2337, 2345, 2467, 2469, 2517, 2523, 2771, 2837, 2891, 3157, 3175, 3395, 3499,
  ],
}
const SOURCES = { gsm8k: 'formats/hf-datasets/gsm8k-test.parquet', nq: 'qa/nq-open-dev.jsonl' }

const embeddings = 'Xenova/all-MiniLM-L6-v2'

/** The paraphrases and the odd rows of both sets, to be held against the paraphrased rows or against all even ones. */
async function split() {
  const paraphrases = await collect(dataset('test/fixtures/paraphrases/model-written.jsonl'))
  const train = paraphrases.map(({ text }) => ({ row: { question: text } as object, kind: 'paraphrase' }))
  const [originals, even]: object[][] = [[], []]
  for (const [name, path] of Object.entries(SOURCES)) {
    for (const [i, row] of (await collect(dataset(`${DATA}/${path}`))).entries()) {
      if (paraphrases.some((each) => each.of === name && each.row === i)) originals!.push(row)
      if (i % 2 === 0) even!.push(row)
      else train.push({ row, kind: REPEATED[name].includes(i) ? 'repeated' : 'different' })
    }
  }
  async function flaggedBy(heldOut, options) {
    const rows = train.map(({ row }) => row)
    const { lists } = await runCheck(invoke(toBeDisjointFrom, rows, heldOut, options), createContext())
    const counts = { paraphrase: 0, repeated: 0, different: 0 }
    for (const { places } of lists) for (const { row } of eachPlace(places)) counts[train[row!]!.kind]++
    return counts
  }
  return { originals, even, flaggedBy, oddRows: train.length - paraphrases.length }
}

describe.skipIf(!has.hub || !has.transformersJs || !has.shared)('of 100 paraphrases', { timeout: 900_000 }, () => {
  beforeEach(() => void vi.stubEnv('NODE_PATH', ONNX_ENV.NODE_PATH))

  test('90 are found, with under 1% of a disjoint slice flagged; by their words, none', async () => {
    const { originals, flaggedBy, oddRows } = await split()
    expect(originals).toHaveLength(100)
    expect((await flaggedBy(originals, {})).paraphrase).toBe(0)
    const { paraphrase, repeated, different } = await flaggedBy(originals, { embeddings })
    expect(paraphrase).toBeGreaterThanOrEqual(90)
    expect((repeated + different) / oddRows).toBeLessThan(0.01)
  })

  test('90 are found among half of both sets too, with under 1.5% of false alarms', async () => {
    const { even, flaggedBy, oddRows } = await split()
    const { paraphrase, different } = await flaggedBy(even, { embeddings })
    expect(paraphrase).toBeGreaterThanOrEqual(90)
    expect(different / oddRows).toBeLessThan(0.015)
  })
})
