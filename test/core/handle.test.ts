import { expect, test } from 'vitest'
import { corpus, dataset } from 'vitest-llm-data'
import { collect, failure, fileWith, jsonLines } from '../support/index.ts'

const numbers = (count) => dataset(Array.from({ length: count }, (_, n) => ({ n }))).map(({ n }) => n)

test('a handle reads nothing until it is iterated, and can be read again', async () => {
  let reads = 0
  const rows = dataset(() => [{ read: ++reads }])
  dataset('no/such/file.jsonl').take(1)
  expect(reads).toBe(0)
  expect([await collect(rows), await collect(rows)]).toEqual([[{ read: 1 }], [{ read: 2 }]])
})

test('operators chain, and may be async', async () => {
  const odd = numbers(2000).filter((n) => Promise.resolve(n % 2 === 1))
  expect(await collect(odd.map((n) => Promise.resolve(n * 10)).take(3))).toEqual([10, 30, 50])
})

test('take asks for no more than it needs, and closes the source', async () => {
  const log: unknown[] = []
  function* source() {
    try {
      for (;;) yield { n: log.push('made') }
    } finally {
      log.push('closed')
    }
  }
  await collect(dataset(source).take(2))
  expect(log).toEqual(['made', 'made', 'closed'])
})

test('take is not troubled by a fault after its rows', async () => {
  const file = fileWith('a.jsonl', `${jsonLines([{ text: 'a' }, { other: 'b' }])}{oops\n`)
  expect(await collect(corpus(file).take(1))).toEqual(['a'])
  expect(await collect(dataset(file).take(2))).toHaveLength(2)
})

test('a sample is seeded, in source order, and even', async () => {
  const draw = (seed) => collect(numbers(20).sample(5, { seed }))
  expect(await draw(1)).toEqual(await draw(1))
  expect(await draw(1)).not.toEqual(await draw(2))
  const hits = Array.from({ length: 20 }, () => 0)
  for (let seed = 0; seed < 2000; seed++) {
    const sample = await draw(seed)
    expect(sample).toEqual([...new Set(sample)].sort((a, b) => a - b))
    for (const n of sample) hits[n]!++
  }
  // Binomial with mean 500 and deviation 19.4.
  for (const count of hits) expect(Math.abs(count - 500)).toBeLessThan(80)
  expect(await collect(numbers(3).sample(5))).toEqual([0, 1, 2])
})

test('an iterator is read once, and a second read says why', async () => {
  const rows = dataset([{ n: 1 }].values())
  expect(await collect(rows)).toHaveLength(1)
  expect(await failure(collect(rows))).toContain('an iterator can be read only once')
})

test("what a user's function throws is located, through other operators", async () => {
  const text = corpus(fileWith('a.txt', 'one\n\ntwo\n')).filter((each) => each === 'two')
  const failing = text.map(() => JSON.parse('{'))
  expect(await failure(collect(failing))).toMatch(/^<tmp>\/a\.txt:3: The map function threw\.\n {2}.*JSON/)
})

test.each([
  [() => numbers(1).take(0), 'take: the count must be'],
  [() => numbers(1).sample(1.5), 'sample: the count must be'],
  [() => numbers(1).sample(1, { sead: 1 } as never), 'unknown option "sead"'],
  [() => dataset(42 as never), 'the source must be a path'],
  [() => dataset(['a.txt', {}] as never), 'cannot be mixed with rows'],
  [() => dataset('https://example.org/a.txt'), 'https:// sources are not supported'],
  [() => corpus('a', { count: {} } as never), 'unknown option "count"'],
  [() => corpus('a', { counts: { tokens: 'n' } } as never), 'in counts: unknown option "tokens"'],
])('misuse throws at once', (call, message) => {
  expect(call).toThrow(message)
})
