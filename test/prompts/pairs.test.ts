import { describe, expect, test } from 'vitest'
import { collate, loadTokenizer, markerChat, preferencePairs, tokenize } from 'vitest-llm-data'
import { collect, DATA, failure, fileWith, has, python, SAMPLE, vectors } from '../support/index.ts'

const user = (content) => ({ role: 'user', content })
const assistant = (content) => ({ role: 'assistant', content })

describe('preferencePairs', () => {
  const explicit = { prompt: [user('q')], chosen: [assistant('a')], rejected: [assistant('b')] }
  const input = { messages: [user('q')], tools: [] }

  test.for([
    [
      { prompt: 'q', chosen: 'a', rejected: 'b', id: 7 },
      { prompt: 'q', chosen: 'a', rejected: 'b', id: 7 },
    ],
    [
      { Question: 'q', Chosen: 'a', Rejected: null },
      { prompt: 'q', chosen: 'a', rejected: '' },
    ],
    [
      { chosen: 'q a', rejected: 'q b' },
      { prompt: undefined, chosen: 'q a', rejected: 'q b' },
    ],
    [
      { input, preferred_output: [assistant('a')], non_preferred_output: [assistant('b')] },
      { ...explicit, tools: [] },
    ],
    [
      { input, preferred_completion: [assistant('a')], non_preferred_completion: [assistant('b')] },
      { ...explicit, tools: [] },
    ],
    [
      {
        conversations: [{ from: 'human', value: 'q' }],
        chosen: { from: 'gpt', value: 'a' },
        rejected: { from: 'gpt', value: 'b' },
      },
      explicit,
    ],
    [
      {
        prompt: JSON.stringify([user('q')]),
        chosen: "[{'role': 'assistant', 'content': 'a'}]",
        rejected: [{ content: 'b' }],
      },
      explicit,
    ],
    [
      { instruction: 'q', input: 'r', chosen: 'a', rejected: 'b' },
      { prompt: 'q\nr', input: 'r', chosen: 'a', rejected: 'b' },
    ],
  ])('reads %j', async ([row, pair]) => {
    const pairs = preferencePairs([row!])
    expect(await collect(pairs)).toEqual([pair])
    expect(await collect(preferencePairs(pairs))).toEqual([pair])
  })

  test.skipIf(!has.python || !has.slow)('drops the nulls that Parquet fills absent keys with', async () => {
    const calling = { role: 'assistant', content: '', tool_calls: [{ id: 'c' }] }
    const row = { chosen: [user('q'), calling], rejected: [user('q'), assistant('b')] }
    const path = fileWith('a.parquet', '')
    const code =
      'import pyarrow as pa, pyarrow.parquet as pq\nresult = pq.write_table(pa.Table.from_pylist([data[1]]), data[0])'
    await python(code, [path, row])
    expect(await collect(preferencePairs(path))).toEqual([row])
  })

  test('takes the names of columns, and says which there are', async () => {
    const path = fileWith('a.csv', 'query,good,bad\nq,a,b\n')
    expect(await collect(preferencePairs(path, { prompt: 'query', chosen: 'good', rejected: 'bad' }))).toEqual([
      { prompt: 'q', chosen: 'a', rejected: 'b' },
    ])
    expect(await failure(collect(preferencePairs(path)))).toMatch(/a.csv:2: .*no column "chosen"[^]*"query", "good"/)
    expect(await failure(collect(preferencePairs([{ chosen: [1], rejected: 'b' }])))).toContain('at index 0 a number')
  })

  test.skipIf(!has.shared).for([
    ['oasst-pairs.jsonl', 99],
    ['oasst-pairs-messages.jsonl', 99],
    ['stack-exchange-paired.json', 25],
  ] as const)('opens %s', async ([name, rows]) => {
    const pairs = await collect(preferencePairs(`${DATA}/preference/${name}`))
    expect(pairs.filter(({ prompt, chosen, rejected }) => prompt && chosen.length && rejected.length)).toHaveLength(
      rows,
    )
  })
})

describe('markerChat', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const row = { prompt: 'Where is the ferry?', chosen: 'In the harbour.', rejected: 'It went down the river at noon.' }
  const make = async (rows, options = {}, own = tokenizer) =>
    collect(tokenize(rows, { tokenizer: own, format: markerChat(options) }))

  test.skipIf(!has.shared).for(['gpt2', 'smollm2'])('matches the vectors of %s', async (name) => {
    const own = await loadTokenizer(`${DATA}/tokenizers/${name}`)
    const cases = vectors('marker-chat').filter((each) => each.tokenizer === name)
    expect(cases.length).toBeGreaterThan(0)
    for (const { options, row: given, expected } of cases) {
      const { chosen, rejected, promptLength, skipped } = (await make(preferencePairs([given]), options, own))[0]!
      expect(skipped ? null : { chosen: chosen.ids, rejected: rejected.ids, promptLength }).toEqual(expected)
    }
  })

  test('marks the parts, and trains from the prompt length on', async () => {
    const { chosen, promptLength } = (await make([row]))[0]!
    const [prompt, answer, stop] = chosen.parts.map(({ start, end }) => chosen.ids.slice(start, end))
    expect([await tokenizer.decode(prompt!), await tokenizer.decode(answer!)]).toEqual([row.prompt, row.chosen])
    expect(stop).toEqual([tokenizer.vocabularySize! + 2])
    expect(promptLength).toBe(chosen.parts[1]!.start)
    expect(chosen.lossMask.join('')).toBe('0'.repeat(promptLength).padEnd(chosen.ids.length, '1'))
  })

  test('records a cut, and the length that avoids it', async () => {
    const { rejected } = (await make([row], { maxLength: 15 }))[0]!
    expect(rejected.ids).toHaveLength(16)
    expect(rejected.parts.at(-1)).toMatchObject({ name: 'stop', lost: 1 })
    const { neededLength } = rejected.cut!
    expect((await make([row], { maxLength: neededLength }))[0]!.rejected.cut).toBeUndefined()
    expect((await make([row], { maxLength: neededLength - 1 }))[0]!.rejected.cut).toBeDefined()
  })

  test('pads each side by itself, with 0', async () => {
    const rows = [row, { ...row, chosen: 'No.' }]
    const [long, short] = await make(rows)
    const [batch] = await collect(collate(tokenize(rows, { tokenizer, format: markerChat() })))
    expect(batch).toEqual({
      chosen_ids: [long!.chosen.ids, long!.chosen.ids.map((_, i) => short!.chosen.ids[i] ?? 0)],
      rejected_ids: [long!.rejected.ids, short!.rejected.ids],
      prompt_lens: [long!.promptLength, long!.promptLength],
    })
  })

  test.skipIf(!has.python)('adds its markers to a copy, after the tokens that the user added', async () => {
    const own = await loadTokenizer(`${SAMPLE}/tokenizer`, { addTokens: ['<|tool|>', '<|end|>'] })
    const before = await own.encode('<|user|>')
    const { chosen } = (await make([{ ...row, prompt: 'Use <|tool|> now.' }], {}, own))[0]!
    const code = `from tokenizers import Tokenizer
t = Tokenizer.from_file('${SAMPLE}/tokenizer/tokenizer.json')
t.add_special_tokens(['<|tool|>', '<|end|>'])
t.add_special_tokens(['<|user|>', '<|assistant|>', '<|end|>'])
result = t.encode(data, add_special_tokens=False).ids`
    expect(chosen.ids).toEqual(await python(code, chosen.text))
    expect(await own.encode('<|user|>')).toEqual(before)
  })

  test.skipIf(!has.shared)('the copy of a SentencePiece model reads control symbols as the original does', async () => {
    const own = await loadTokenizer(`${DATA}/tokenizers/mistral-v0.1/tokenizer.model`)
    const { chosen } = (await make([{ ...row, prompt: 'Is </s> a tag?' }], {}, own))[0]!
    expect(chosen.ids[0]).toBe(32_000)
    expect(chosen.ids.includes(2)).toBe((await own.encode('Is </s> a tag?')).includes(2))
  })

  test('misuse throws', async () => {
    expect(() => markerChat({ end: '<|user|>' })).toThrow('must differ')
    expect(() => markerChat({ user: ' ' })).toThrow('not blank')
    const object = { encode: (text) => [...Buffer.from(text)], decode: (ids) => Buffer.from(ids).toString() }
    expect(await failure(make([row], {}, object as never))).toContain('tokens cannot be added to an object')
  })
})
