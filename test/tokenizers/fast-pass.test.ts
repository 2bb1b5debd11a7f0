import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
import { partsOf } from '../../src/tokenizers/tokenizer.ts'
import { hardStrings } from '../support/hard-text.ts'
import {
  collect,
  editedTokenizer,
  errorCodesOf,
  failure,
  fileWith,
  jsonLines,
  lastReport,
  run,
  SAMPLE,
} from '../support/index.ts'

const lines = await collect(corpus(`${SAMPLE}/*.jsonl`))
const texts = [
  ...hardStrings(3000, ['<|endoftext|>']),
  ...Array.from({ length: 30 }, () => lines).flat(),
  lines.join(' '),
]
const file = fileWith('rows.jsonl', jsonLines(texts.map((text) => ({ text }))))
const source = editedTokenizer((definition) => (definition.normalizer = { type: 'NFC' }))
const reference = await loadTokenizer(source, { engine: 'reference' })
const truth = await measureTokenizer(reference, corpus(file))

test.for([0, 1, 3])("with %i workers, metrics and findings are the reference engine's", async (workers, { task }) => {
  const tokenizer = await loadTokenizer(source, { workers })
  const text = corpus(file)
  expect(await measureTokenizer(tokenizer, text)).toEqual(truth)
  await expect(tokenizer).not.toRoundTrip(text)
  expect(errorCodesOf(task)).toEqual(['round-trip'])
  const fast = lastReport(task)
  await expect(reference).not.toRoundTrip(text)
  expect(errorCodesOf(task)).toEqual(['round-trip'])
  expect(fast.findings).toEqual(lastReport(task).findings)
  expect([fast.metrics.engine, lastReport(task).metrics.engine]).toEqual(['fast', 'reference'])
  expect(fast.read).toContain('on the fast engine')
})

test('a little text, or a copy that asks for it, goes to the reference engine', async ({ task }) => {
  const tokenizer = await loadTokenizer(source)
  await expect(tokenizer).toRoundTrip('The ferry leaves at seven.')
  expect(lastReport(task).metrics.engine).toBe('reference')
  await expect(await loadTokenizer(tokenizer, { engine: 'reference' })).toHaveFertilityBelow(99, corpus(file))
  expect(lastReport(task).metrics.engine).toBe('reference')
})

async function brokenTokenizer() {
  const tokenizer = await loadTokenizer(source)
  partsOf(tokenizer as never).engine.fast!.shared.tables.mayMerge.fill(0, 0, 30_000)
  vi.spyOn(console, 'warn').mockReturnValue()
  return tokenizer
}

test('where the engines differ, the reference engine does all of it again, and the report says so', async ({
  task,
}) => {
  await expect(await brokenTokenizer()).toHaveFertilityBelow(99, corpus(file))
  const { metrics, notes } = lastReport(task)
  expect(metrics).toMatchObject({ tokens: truth.tokens, engine: 'reference' })
  expect(notes.join()).toMatch(/fast engine differed from the reference engine at .*rows\.jsonl:\d+/)
  expect(await measureTokenizer(await brokenTokenizer(), corpus(file))).toEqual(truth)
  expect(console.warn).toHaveBeenCalledWith(expect.stringContaining('differed'))
})

test('an iterator cannot be read again, so then there is no verdict', async () => {
  const once = corpus(texts.map((text) => ({ text })).values())
  expect(await failure(measureTokenizer(await brokenTokenizer(), once))).toContain('can be read only once')
})

test('timing and determinism never use the fast engine', async ({ task }) => {
  const tokenizer = await loadTokenizer(source)
  const encode = vi.spyOn(partsOf(tokenizer as never).engine.fast!, 'encode')
  await expect(tokenizer).toSustainThroughput(1, { on: corpus(file) })
  expect(lastReport(task).metrics.tokens).toBe(truth.tokens)
  await expect(tokenizer).toEncodeDeterministically(corpus(file), { repeats: 2 })
  expect(encode).not.toHaveBeenCalled()
  await measureTokenizer(tokenizer, corpus(file))
  expect(encode).toHaveBeenCalled()
})

test('a source that fails leaves no thread behind, so the process ends', async () => {
  const program = `import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
    const rows = function* () { for (let i = 0; i < 9000; i++) yield { text: 'the ferry '.repeat(9) }; throw new Error('disk') }
    await measureTokenizer(await loadTokenizer('${source}', { workers: 2 }), corpus(rows)).catch((error) => console.log(error.message))`
  const ended = await Promise.race([
    run(process.execPath, ['--input-type=module', '-e', program]),
    sleep(60_000, 'hung', { ref: false }),
  ])
  expect(ended).toMatchObject({ status: 0, stdout: expect.stringContaining('disk'), stderr: '' })
})
