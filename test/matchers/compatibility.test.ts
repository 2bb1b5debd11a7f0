import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'
import {
  codesOf,
  DATA,
  editedTokenizer,
  errorCodesOf,
  folderWith,
  has,
  lastReport,
  readJson,
  SAMPLE,
} from '../support/index.ts'
import { modelFolder } from '../support/model-folders.ts'

const sample = await loadTokenizer(`${SAMPLE}/tokenizer`)
const json = readFileSync(`${SAMPLE}/tokenizer/tokenizer.json`, 'utf8')
const firstText = (task) => JSON.parse(lastReport(task).findings[0].cases[0].evidence.text)

describe.skipIf(!has.slow)('edits to a real tokenizer', async () => {
  const folder = has.slow ? modelFolder('smollm2') : ''
  const previous = has.slow ? await loadTokenizer(folder) : sample
  const edited = (edit, options = {}) => loadTokenizer(editedTokenizer(edit, folder), options)
  const bos = { SpecialToken: { id: '<|im_start|>', type_id: 0 } }
  const single = [bos, { Sequence: { id: 'A', type_id: 0 } }]

  test.for([
    [
      'two ids swapped',
      'token-id-changed',
      ' of',
      ({ model: { vocab } }) => ([vocab.Ġof, vocab.Ġwhale] = [vocab.Ġwhale, vocab.Ġof]),
    ],
    [
      'a merge dropped',
      'encoding-changed',
      ' whale',
      ({ model }) => (model.merges = model.merges.filter((merge) => merge.join('') !== 'Ġwhale')),
    ],
    ['a normaliser added', 'encoding-changed', '²', (file) => (file.normalizer = { type: 'NFKC' })],
    ['the split pattern changed', 'encoding-changed', /^ \p{N}$/u, (file) => file.pre_tokenizer.pretokenizers.shift()],
    [
      'BOS added',
      'encoding-changed',
      '',
      (file) =>
        (file.post_processor = {
          type: 'TemplateProcessing',
          single,
          pair: single,
          special_tokens: { '<|im_start|>': { id: '<|im_start|>', ids: [1], tokens: ['<|im_start|>'] } },
        }),
    ],
  ] as const)('%s is %s, shown by %o', async ([, code, shortest, edit], { task }) => {
    await expect(await edited(edit)).not.toBeCompatibleWith(previous)
    expect(Object.keys(codesOf(task))).toEqual([code])
    expect(firstText(task)).toEqual(typeof shortest === 'string' ? shortest : expect.stringMatching(shortest))
  })

  test('EOS changed', async ({ task }) => {
    await expect(await edited((_, config) => (config.eos_token = '<|endoftext|>'))).not.toBeCompatibleWith(previous)
    expect(lastReport(task).findings).toMatchObject([
      {
        code: 'special-token-changed',
        cases: [{ evidence: { previous: '2 "<|im_end|>"', now: '0 "<|endoftext|>"' } }],
      },
    ])
  })

  test('a reformatted file, with a pattern that acts alike, passes', async ({ task }) => {
    const reformatted = await edited(({ model, pre_tokenizer: { pretokenizers } }) => {
      model.merges = model.merges.map((merge) => merge.join(' '))
      model.vocab = Object.fromEntries(Object.entries(model.vocab).reverse())
      const Regex = String.raw`'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`
      pretokenizers.splice(1, 0, { type: 'Split', pattern: { Regex }, behavior: 'Isolated', invert: false })
      pretokenizers[2].use_regex = false
    })
    await expect(reformatted).toBeCompatibleWith(previous, {
      on: corpus(`${DATA}/text/parallel/udhr/{en,ko,hi}.txt`),
      strict: true,
    })
    expect(lastReport(task).notes).toEqual([
      'The files differ in the pre-tokenizer, but no text that was tried shows it.',
    ])
  })

  test('tokens appended at the end only warn', async ({ task }) => {
    const appended = await edited(() => {}, { addTokens: ['<tool>', '\n\n\n\n\n\n\n\n\n\n\n '] })
    await expect(appended).toBeCompatibleWith(previous, { on: ['a <tool>', 'b'] })
    expect(lastReport(task).findings).toMatchObject([
      { code: 'tokens-appended', summary: '2 new tokens, used in 1 document' },
    ])
  })

  test.skipIf(!has.transformersJs)('transformers.js is compared with what training used', async ({ task }) => {
    const { PreTrainedTokenizer } = await import(
      pathToFileURL(resolve('test/peers/node_modules/@huggingface/transformers/dist/transformers.node.mjs')).href
    )
    const theirs = (name) => new PreTrainedTokenizer(readJson(`${DATA}/tokenizers/${name}/tokenizer.json`), {})
    await expect(theirs('smollm2')).not.toBeCompatibleWith(previous)
    expect(errorCodesOf(task)).toEqual(['encoding-changed'])
    const text = firstText(task)
    expect(theirs('smollm2').encode(text, { add_special_tokens: false })).not.toEqual(await previous.encode(text))
    const model = { type: 'BPE', vocab: { a: 0, b: 1, ab: 2, '<unk>': 3 }, merges: ['a b'], unk_token: '<unk>' }
    const plain = {
      model,
      added_tokens: [],
      normalizer: null,
      pre_tokenizer: null,
      post_processor: null,
      decoder: null,
    }
    await expect(new PreTrainedTokenizer(plain, {})).toBeCompatibleWith(folderWith({ 'tokenizer.json': plain }))
  })
})

test('two merges that changed places are found where they compete', async ({ task }) => {
  const model = (merges) =>
    folderWith({ 'tokenizer.json': { model: { type: 'BPE', vocab: { ж: 0, з: 1, и: 2, жз: 3, зи: 4 }, merges } } })
  await expect(await loadTokenizer(model(['ж з', 'з и']))).not.toBeCompatibleWith(model(['з и', 'ж з']))
  expect(errorCodesOf(task)).toEqual(['encoding-changed'])
  expect(firstText(task)).toBe('жзи')
})

test('a renamed token is removed, and an inserted one moves others', async ({ task }) => {
  await expect(
    await loadTokenizer(folderWith({ 'tokenizer.json': json.replaceAll('<|pad|>', '<|tool|>') })),
  ).not.toBeCompatibleWith(sample)
  expect(codesOf(task)).toMatchObject({ 'token-removed': 1 })
  const added = (addTokens) => loadTokenizer(`${SAMPLE}/tokenizer`, { addTokens })
  await expect(await added(['<a>', '<b>'])).not.toBeCompatibleWith(await added(['<b>']))
  expect(codesOf(task)).toMatchObject({ 'token-id-changed': 1 })
})

test("a difference that only the user's text shows is located and cut down", async ({ task }) => {
  const plain = { encode: (text) => Buffer.from(text), decode: () => '' }
  const quirky = { ...plain, encode: (text) => Buffer.from(text.replace('the old mill', 'the mill')) }
  await expect(quirky).not.toBeCompatibleWith(plain, { on: ['fine', `${'so '.repeat(5000)}by the old mill we sat`] })
  expect(errorCodesOf(task)).toEqual(['encoding-changed'])
  expect(lastReport(task).findings[0].cases).toMatchObject([
    { location: { row: 1 }, evidence: { text: '"the old mill"' } },
  ])
})

test.for([
  [
    'encoding-changed',
    (_, config) => Object.assign(config, { tokenizer_class: 'GPT2Tokenizer', add_prefix_space: true }),
  ],
  ['encoding-changed', (file) => (file.decoder = null)],
  [
    'special-token-changed',
    (_, config) => Object.assign(config, { eos_token: undefined, pad_token: undefined, model_max_length: 8 }),
  ],
] as const)('a change that no ids of the file show is %s', async ([code, edit], { task }) => {
  await expect(await loadTokenizer(editedTokenizer(edit))).not.toBeCompatibleWith(sample, {
    allow: ['tokenizer-class-differs'],
  })
  expect(Object.keys(codesOf(task))).toEqual([code])
})

test('a setting that only repeats the file is no change', async () => {
  await expect(
    await loadTokenizer(editedTokenizer((_, config) => (config.add_prefix_space = false))),
  ).toBeCompatibleWith(sample, { strict: true })
})

test('a chat template is compared wherever it is stored', async ({ task }) => {
  const withFiles = (files) => folderWith({ 'tokenizer.json': json, ...files })
  const previous = withFiles({
    'tokenizer_config.json': {
      chat_template: [
        { name: 'default', template: 'a\nb' },
        { name: 'tool_use', template: 'c' },
      ],
    },
  })
  const moved = {
    'chat_template.jinja': 'a\r\nb',
    'additional_chat_templates/tool_use.jinja': 'c',
    'tokenizer_config.json': { chat_template: 'stale' },
  }
  await expect(await loadTokenizer(withFiles(moved))).toBeCompatibleWith(previous, { strict: true })
  await expect(await loadTokenizer(withFiles({ ...moved, 'chat_template.jinja': 'a b' }))).not.toBeCompatibleWith(
    previous,
  )
  expect(Object.keys(codesOf(task))).toEqual(['chat-template-changed'])
})

test('the template that is compared is the one that the checks would use', async ({ task }) => {
  const model = { type: 'BPE', vocab: { a: 0 }, merges: [] }
  const folder = folderWith({ 'tokenizer.json': { model }, 'v2.json': { model }, 'chat_template.jinja': '{{ a }}' })
  await expect(await loadTokenizer(folder, { chatTemplate: '{{ b }}' })).toBeCompatibleWith(folder)
  expect(codesOf(task)).toEqual({ 'chat-template-changed': 1 })
  await expect(await loadTokenizer(`${folder}/v2.json`)).toBeCompatibleWith(folder, { strict: true })
  expect(lastReport(task).notes).toEqual(['v2 comes without a chat template, so that was not compared.'])
})
