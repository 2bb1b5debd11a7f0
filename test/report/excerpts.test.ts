// A slice of tokens may start or end inside a character. Text that is intact must never be shown with U+FFFD.
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { corpus, inspectBatch, loadTokenizer, pack } from 'vitest-llm-data'
import { spellBytes } from '../../dist/src/core/utf8.js'
import { lastReport, SAMPLE } from '../support/index.ts'

const TEXT = '뷁쀍뛟꿻쒧뾻쮋퓛'
const loaded = await loadTokenizer(`${SAMPLE}/tokenizer`)
const evidenceOf = (task) =>
  lastReport(task).findings.flatMap(({ cases }) =>
    cases.flatMap(({ evidence }) => Object.values<string>(evidence ?? {})),
  )

test('bytes are spelled out exactly where a decoder finds no character', () => {
  expect(spellBytes(Buffer.from('한글').subarray(1, 5))).toBe('<0x95><0x9C><0xEA><0xB8>')
  const whole = `\ufeffaé\ufffd😀${readFileSync(`${SAMPLE}/ko.jsonl`, 'utf8')}`
  expect(spellBytes(Buffer.from(whole))).toBe(whole)
  // An overlong form, a surrogate, and a code point past the last.
  for (const hex of ['e08080', 'eda080', 'f4908080']) expect(spellBytes(Buffer.from(hex, 'hex'))).toMatch(/^(<0x..>)+$/)
})

describe.each([
  ['from files', loaded],
  ['given as an object', { encode: (text) => loaded.encode(text), decode: (ids) => loaded.decode(ids) }],
])('with a tokenizer %s', async (_, tokenizer) => {
  const ids = [...(await loaded.encode(TEXT))]

  test('a wrong token is shown in its character, wherever in that it lies', async ({ task }) => {
    expect(ids.length).toBeGreaterThan(2 * TEXT.length)
    const [letter] = await loaded.encode('a')
    const pointedAt = new Set()
    for (let at = 0; at < ids.length; at++) {
      await expect({ input_ids: [ids.with(at, letter!)] }).not.toMatchExamples({ input_ids: [ids] }, { tokenizer })
      const [here, reference] = evidenceOf(task)
      expect(here).not.toContain('\ufffd')
      expect(reference).toMatch(/^(… )?(→?"\p{Script=Hangul}+" ?)+…?$/u)
      for (const character of /→"(.+?)"/.exec(reference)![1]!) pointedAt.add(character)
    }
    expect([...pointedAt].join('')).toBe(TEXT)
  })

  test('a run that two sides share is quoted in whole characters', async ({ task }) => {
    const long = [
      ...(await loaded.encode(Array.from({ length: 40 }, (_, i) => String.fromCharCode(0xbdc1 + 29 * i)).join(''))),
    ]
    await expect({ input_ids: [long.slice(1, -1)] }).not.toBeDisjointFrom({ input_ids: [long] }, { tokenizer })
    expect(evidenceOf(task)).toEqual([expect.stringMatching(/^"\p{Script=Hangul}+"$/u)])
  })
})

test('windows that cut characters are quoted without them, against text and in a preview', async ({ task }) => {
  const text = corpus([{ text: Array.from({ length: 60 }, (_, i) => TEXT.slice(i % 5, 5 + (i % 4)) + i).join(' ') }])
  const windows = pack(text, { tokenizer: loaded, sequenceLength: 301, batchSize: 1 })
  await expect(windows).not.toBeDisjointFrom(text, { tokenizer: loaded })
  expect(evidenceOf(task).join()).toContain('쒧')
  expect(evidenceOf(task).join()).not.toContain('\ufffd')
  const ids = [...(await loaded.encode(TEXT))]
  expect((await inspectBatch({ input_ids: [ids.slice(1, -1)] }, loaded)).preview).toBe(TEXT.slice(1, -1))
})

test('a row that the trainer cuts inside a character shows its bytes', async ({ task }) => {
  const text = `The ferry leaves the island at seven in the morning, and is back by noon. ${TEXT}`
  const ids = [...(await loaded.encode(text))]
  await expect({ input_ids: [ids.slice(0, -4)] }).not.toMatchSource(corpus([{ text }]), { tokenizer: loaded })
  expect(evidenceOf(task).at(-1)).toMatch(/뾻<0xEC>(<0xAE>)?"$/)
})
