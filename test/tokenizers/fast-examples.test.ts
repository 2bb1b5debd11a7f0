// The fast engine behind tokenize, pack and the comparison of two tokenizers, against the reference engine.
import { readFileSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import * as api from 'vitest-llm-data'
import { partsOf } from '../../src/tokenizers/tokenizer.ts'
import { hardStrings } from '../support/hard-text.ts'
import { collect, DATA, editedTokenizer, fileWith, has, jsonLines, lastReport, SAMPLE } from '../support/index.ts'

const { chatTemplate, conversations, corpus, loadTokenizer, pack, promptCompletion, tokenize } = api
const TEMPLATE = `${SAMPLE}/chat/template.jinja`
const texts = [
  ...(await collect(corpus(`${SAMPLE}/*.jsonl`))),
  ...hardStrings(2000).filter((text) => text.isWellFormed()),
]
const rounds = texts.map((prompt, i) => ({ prompt, completion: texts.at(-i) }))
const chats = fileWith('chats.jsonl', jsonLines(rounds))

/** Both engines, and a spy on the fast one. */
async function both(source, options = {}) {
  const [fast, reference] = await Promise.all(
    ['auto', 'reference'].map((engine) => loadTokenizer(source, { eos: 0, ...options, engine })),
  )
  return { fast, reference, encode: vi.spyOn(partsOf(fast as never).engine.fast!, 'encode') }
}

const tight =
  '{% for m in messages %}{{ m.role }} {{ m.content }}{% if m.role == "assistant" %}{{ eos_token }}{% endif %}{% endfor %}'
const sources = [
  `${SAMPLE}/tokenizer`,
  ...(has.slow ? ['gpt-neox', 'mistral-v0.1'].map((name) => `${DATA}/tokenizers/${name}`) : []),
]

describe.for(sources)('%s', (source) => {
  test.for([
    ['a template', () => chatTemplate({ template: readFileSync(TEMPLATE, 'utf8') })],
    ['one whose turns touch, with special tokens', () => chatTemplate({ template: tight, addSpecialTokens: true })],
  ] as const)('examples of %s have the same ids, masks and parts', async ([, format]) => {
    const { fast, reference, encode } = await both(source)
    const examplesOf = (tokenizer) => collect(tokenize(conversations(chats), { tokenizer, format: format() }))
    expect(JSON.stringify(await examplesOf(fast)) === JSON.stringify(await examplesOf(reference))).toBe(true)
    expect([encode.mock.calls.length > 10, partsOf(fast as never).engine.fast!.distrusted]).toEqual([true, undefined])
  })

  test('plain examples and packed rows have the same ids', async () => {
    const { fast, reference, encode } = await both(source)
    const made = async (tokenizer) =>
      JSON.stringify([
        await collect(tokenize(rounds, { tokenizer, format: promptCompletion() })),
        await collect(pack(texts, { tokenizer, sequenceLength: 64 })),
      ])
    expect((await made(fast)) === (await made(reference))).toBe(true)
    expect(encode).toHaveBeenCalled()
  })
})

test('two tokenizers differ in the same documents', async ({ task }) => {
  const fewer = editedTokenizer(({ model }) => model.merges.splice(300, 1))
  const [own, previous] = [await both(fewer), await both(`${SAMPLE}/tokenizer`)]
  const findings = []
  for (const engine of ['fast', 'reference']) {
    await expect(own[engine]).not.toBeCompatibleWith(previous[engine], { on: [...texts, ...texts] })
    findings.push(lastReport(task).findings)
  }
  expect(findings[0]).toEqual(findings[1])
  expect(own.encode).toHaveBeenCalled()
})

test('a timed source keeps to the reference engine', async () => {
  const { fast, encode } = await both(`${SAMPLE}/tokenizer`)
  await expect(pack([...texts, ...texts], { tokenizer: fast, sequenceLength: 512 })).toSustainThroughput(1)
  expect(encode).not.toHaveBeenCalled()
})

test.for([0, 2])(
  'with %i workers, a fast engine that differs decides nothing, and the report says so',
  async (workers, { task }) => {
    const { fast, reference } = await both(`${SAMPLE}/tokenizer`, { chatTemplate: TEMPLATE })
    partsOf(fast as never).engine.fast!.shared.tables.mayMerge.fill(0, 0, 60_000)
    vi.spyOn(console, 'warn').mockReturnValue()
    const check = async (tokenizer) => {
      await expect(tokenize(conversations(chats), { tokenizer, format: chatTemplate() }))
        .toHaveSoundLossMask({ workers })
        .catch(() => {})
      return lastReport(task)
    }
    const [truth, redone] = [await check(reference), await check(fast)]
    expect([redone.metrics, redone.findings]).toEqual([truth.metrics, truth.findings])
    expect(redone.notes.join()).toMatch(/fast engine differed from the reference engine at .*chats\.jsonl:\d+/)
  },
)
