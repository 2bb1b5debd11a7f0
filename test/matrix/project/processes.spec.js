// What starts a thread or a process of its own, from inside Vitest's.
import { isMainThread } from 'node:worker_threads'
import { expect, test } from 'vitest'
import { corpus, loadTokenizer, measureTokenizer, pythonLoader } from 'vitest-llm-data'

test('the pool is the one that was asked for', () => {
  expect(isMainThread ? 'forks' : 'threads').toBe(process.env.EXPECTED_POOL)
})

test("the fast engine's threads agree with the reference engine", async ({ task }) => {
  const text = corpus(Array.from({ length: 20_000 }, (_, n) => ({ text: `The ferry number ${n} leaves at seven.` })))
  const fast = await loadTokenizer('examples/data/tokenizer', { workers: 2 })
  const reference = await loadTokenizer('examples/data/tokenizer', { engine: 'reference' })
  let answers = 0
  process.on('worker', (worker) => worker.on('message', () => answers++))

  await expect(fast).toRoundTrip(text)
  expect(task.meta.llmData[0].metrics.engine).toBe('fast')
  expect(answers).toBeGreaterThan(0)
  expect(await measureTokenizer(fast, text)).toEqual(await measureTokenizer(reference, text))
})

const loader = (args) => pythonLoader('loader.py:make', { python: process.env.PYTHON, args })

test('a sound Python loader', async () => {
  await expect(loader({}).take(20)).toHaveShiftConsistency()
  await expect(loader({})).toSustainThroughput(1, { batches: 20 })
})

test('a faulty Python loader', () => expect(loader({ wrong: 7 }).take(20)).toHaveShiftConsistency())
