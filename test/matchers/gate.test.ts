import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { compareTokenizers, corpus, loadTokenizer } from 'vitest-llm-data'
import { seededRandom } from '../../src/core/random.ts'
import { useEmptyCache } from '../support/hub-server.ts'
import {
  codesOf,
  DATA,
  editedTokenizer,
  errorCodesOf,
  failure,
  folderWith,
  has,
  readJson,
  SAMPLE,
  vectors,
} from '../support/index.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const english = corpus(`${SAMPLE}/en.jsonl`)
const sha256 = (content) => createHash('sha256').update(content).digest('hex')

test('the report is written when the gate fails too, and holds no text', async ({ task }) => {
  const report = `${folderWith()}/out/report.json`
  const leaky = { encode: (text) => Promise.reject(new Error(text)), decode: () => '' }
  const options = {
    against: { v2: tokenizer, leaky },
    on: { a: ['Wörd', 'Ferry'] },
    report,
    limitations: ['Only two words.'],
  }
  await expect(await loadTokenizer(`${SAMPLE}/uncased`)).not.toRankFirst(options)
  expect(errorCodesOf(task)).toEqual(['baseline-missing', 'not-first', 'not-lossless'])
  expect(readFileSync(report, 'utf8')).not.toMatch(/Wörd|Ferry/i)
  expect(readJson(report)).toMatchObject({
    schemaVersion: 1,
    pass: false,
    required: ['v2', 'leaky'],
    coverage: { pass: false, missing: ['leaky'] },
    corpora: [{ name: 'a', sha256: sha256('5\nWörd5\nFerry'), documents: 2, utf8Bytes: 10 }],
    systems: [
      {
        name: 'uncased',
        candidate: true,
        source: `${SAMPLE}/uncased`,
        sha256: sha256(readFileSync(`${SAMPLE}/uncased/tokenizer.json`)),
      },
      { name: 'v2', vocabularySize: 1400, error: null },
      { name: 'leaky', results: {}, error: expect.stringContaining('Its encode function threw') },
    ],
    limitations: expect.arrayContaining(['Only two words.', expect.stringContaining('universal rank')]),
  })
})

test('dropout fails a candidate, and puts a baseline out', async ({ task }) => {
  const dropping = editedTokenizer((file) => (file.model.dropout = 0.2))
  const v1 = `${SAMPLE}/previous`
  await expect(await loadTokenizer(dropping)).not.toRankFirst({ against: { v1 }, on: { english } })
  expect(codesOf(task)).toHaveProperty('non-deterministic')
  await expect(tokenizer).toRankFirst({ against: { v1, dropping }, required: [], on: { english } })
  expect(codesOf(task)).toEqual({ 'baseline-failed': 1 })
})

test('a corpus that changes between reads, and a metric that cannot be resampled, throw', async () => {
  let reads = 0
  const drifting = corpus(() => ['a'.repeat(++reads)])
  expect(await failure(compareTokenizers(tokenizer, { against: { tokenizer }, on: { drifting } }))).toContain(
    'gave other text when it was read again',
  )
  expect(
    await failure(
      compareTokenizers(tokenizer, {
        against: { tokenizer },
        on: { english },
        by: ['throughputMibS'],
        confidence: 0.9,
      }),
    ),
  ).toContain('confidence cannot test it')
})

describe('the bootstrap', () => {
  /** Each document costs its words plus noise, which is drawn alike for both tokenizers but for `edge`. */
  async function significantRuns({ runs, documents, edge = 0 }) {
    let significant = 0
    for (let seed = 0; seed < runs; seed++) {
      const random = seededRandom(seed)
      const words = Array.from({ length: documents }, () => Math.ceil(Math.exp(random() * 4)))
      const noisy = (extra) => {
        const costs = words.map((count) => Math.round(count * (1 + extra + random())))
        return { encode: (text) => new Uint8Array(costs[Number.parseInt(text)]!), decode: () => '' }
      }
      const text = words.map((count, i) => `${i}${' w'.repeat(count - 1)}`)
      const options = {
        against: { other: noisy(edge) },
        on: { text },
        by: ['fertility'] as const,
        lossless: false,
        repeats: 1,
        confidence: 0.95,
        seed,
      }
      if ((await compareTokenizers(noisy(0), options)).pass) significant++
    }
    return significant
  }

  test.each([8, 100])(
    'calls two equally good tokenizers apart in at most 5% of runs, on %i documents',
    async (documents) => {
      const significant = await significantRuns({ runs: 400, documents })
      console.log(`${significant} of 400 on ${documents} documents`)
      expect(significant).toBeLessThanOrEqual(20)
    },
  )

  test('finds a real lead, also where documents are grouped', async () => {
    expect(await significantRuns({ runs: 20, documents: 100, edge: 0.3 })).toBe(20)
    expect(await significantRuns({ runs: 1, documents: 9000, edge: 0.03 })).toBe(1)
  })

  test('is seeded, and a tie is no lead', async ({ task }) => {
    const leads = async (seed) =>
      (
        await compareTokenizers(tokenizer, {
          against: { v1: `${SAMPLE}/previous` },
          on: { english },
          confidence: 0.95,
          seed,
        })
      ).systems[1]!.results.english!.candidateLead
    const first = await leads(1)
    expect(first).toMatchObject({ fertility: { significant: true }, ebpb: { significant: true } })
    expect(await leads(1)).toEqual(first)
    expect(await leads(2)).not.toEqual(first)
    await expect(tokenizer).not.toRankFirst({ against: { tokenizer }, on: { english }, confidence: 0.95 })
    expect(codesOf(task)).toEqual({ 'lead-not-significant': 2, 'tied-first': 2 })
  })
})

test.skipIf(!has.hub)('a baseline from the real Hub has its commit recorded, and is asked to be pinned', async () => {
  useEmptyCache()
  const { systems, findings } = await compareTokenizers(tokenizer, {
    against: { gpt2: 'hf://openai-community/gpt2' },
    on: { english },
  })
  expect(systems[1]).toMatchObject({
    source: 'hf://openai-community/gpt2',
    revision: expect.stringMatching(/^[\da-f]{40}$/),
  })
  expect(findings.map(({ code }) => code)).toContain('unpinned-source')
})

test.skipIf(!has.slow)("the Korean gate's report is complete, and its ranks follow from the vectors", async () => {
  const names = ['polyglot-ko', 'gpt2', 'gpt-neox', 'mistral-v0.1', 'smollm2']
  const patterns = { development: 'text/ko-counted/*', audit: 'mcq/kmmlu/*-test.csv' }
  const report = await compareTokenizers(await loadTokenizer(`${DATA}/tokenizers/polyglot-ko`), {
    against: Object.fromEntries(names.slice(1).map((name) => [name, `${DATA}/tokenizers/${name}`])),
    on: {
      development: {
        text: corpus(`${DATA}/${patterns.development}`, { counts: { words: 'word_count' } }),
        role: 'development',
      },
      audit: {
        text: corpus<Record<string, string>>(`${DATA}/${patterns.audit}`, {
          text: (row) => `${row.question}\nA. ${row.A}\nB. ${row.B}\nC. ${row.C}\nD. ${row.D}`,
        }),
        role: 'audit',
      },
    },
    confidence: 0.95,
  })
  expect(report).toMatchObject({
    schemaVersion: 1,
    pass: true,
    findings: [],
    coverage: { pass: true },
    required: names.slice(1),
  })
  expect(Date.parse(report.createdAt)).toBeGreaterThan(0)
  expect(report.gate.definition).toContain('rank 1 by fertility (lower is better) and ebpb')
  expect(report.corpora.map(({ role, documents }) => [role, documents])).toEqual([
    ['development', 8964],
    ['audit', 200],
  ])
  expect(Object.keys(report.environment)).toEqual(['platform', 'processor', 'cores', 'memoryBytes', 'versions'])

  for (const [name, pattern] of Object.entries(patterns)) {
    const reference = vectors('tokenizer-metrics').filter(
      (each) => each.corpus === pattern && names.includes(each.tokenizer),
    )
    for (const system of report.systems) {
      expect(system.sha256).toBe(sha256(readFileSync(`${DATA}/tokenizers/${system.name}/tokenizer.json`)))
      const { metrics, ranks, repeated } = system.results[name]!
      expect([metrics.throughputMibS > 0, repeated.deterministic]).toEqual([true, true])
      for (const metric of ['fertility', 'ebpb'] as const) {
        const order = reference.toSorted((a, b) => a.metrics[metric] - b.metrics[metric])
        expect(order[ranks[metric]! - 1].tokenizer).toBe(system.name)
        expect(metrics[metric]).toBeCloseTo(order[ranks[metric]! - 1].metrics[metric], 9)
      }
    }
  }
})
