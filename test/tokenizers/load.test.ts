import { readFileSync, symlinkSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import {
  chatTemplate,
  conversations,
  corpus,
  inspectBatch,
  loadTokenizer,
  measureTokenizer,
  tokenize,
} from 'vitest-llm-data'
import {
  collect,
  DATA,
  editedTokenizer,
  errorCodesOf,
  failure,
  fileWith,
  folderWith,
  has,
  python,
  readJson,
  run,
  SAMPLE,
  vectors,
} from '../support/index.ts'

const FILE = `${SAMPLE}/tokenizer/tokenizer.json`
const json = readFileSync(FILE, 'utf8')
const tokenizer = await loadTokenizer(FILE)
const PROBE = 'The ferry 섬으로 <|endoftext|> café'

describe('files', () => {
  test.each([
    ['a folder', () => `${SAMPLE}/tokenizer`],
    ['a URL', () => pathToFileURL(FILE)],
    ['another name', () => fileWith('v3.json', json)],
    ['a byte order mark', () => fileWith('tokenizer.json', `\ufeff${json}`)],
    ['UTF-16', () => fileWith('tokenizer.json', Buffer.from(`\ufeff${json}`, 'utf16le'))],
    ['CRLF', () => fileWith('tokenizer.json', JSON.stringify(JSON.parse(json), null, 2).replaceAll('\n', '\r\n'))],
    [
      'truncation and padding baked in',
      () =>
        editedTokenizer((file) => {
          file.truncation = { direction: 'Right', max_length: 2, strategy: 'LongestFirst', stride: 0 }
          file.padding = {
            strategy: { Fixed: 99 },
            direction: 'Right',
            pad_id: 0,
            pad_type_id: 0,
            pad_token: '<|pad|>',
          }
        }),
    ],
  ])('%s gives the same ids', async (_, source) => {
    expect(await (await loadTokenizer(source())).encode(PROBE)).toEqual(await tokenizer.encode(PROBE))
  })

  test('a link to nothing does not count as a file that is absent', async () => {
    const folder = folderWith({ 'tokenizer.json': json })
    symlinkSync('../blobs/gone', `${folder}/tokenizer_config.json`)
    expect(await failure(loadTokenizer(folder))).toContain('tokenizer_config.json: There is no such file')
  })

  test('a file of another name does not take the chat template beside it', async () => {
    const folder = folderWith({ 'v2.json': json, 'chat_template.jinja': '{{ messages }}' })
    expect(await failure(loadTokenizer(`${folder}/v2.json`, { chatTemplate: 'default' }))).toContain('It has none.')
  })

  test.each([
    [{ 'chat_template.jinja': '\ufeff{{ messages[0].content }}' }, '\ufeffa'],
    [{ 'tokenizer_config.json': { chat_template: { default: '{{ messages[0].content }}' } } }, 'a'],
  ])('a template renders as in transformers: %j', async (files, text) => {
    const own = await loadTokenizer(folderWith({ 'tokenizer.json': json, ...files }))
    const chats = conversations([{ prompt: 'a', completion: 'b' }])
    expect(await collect(tokenize(chats, { tokenizer: own, format: chatTemplate({ trainOn: 'all' }) }))).toMatchObject([
      { text },
    ])
  })

  test('the vocabulary and the special tokens', async () => {
    expect(tokenizer).toMatchObject({ name: 'tokenizer', vocabularySize: 1400, special: { pad: 0, eos: 1 } })
    expect([tokenizer.idToToken(1), tokenizer.idToToken(1400)]).toEqual(['<|endoftext|>', undefined])
    expect(await tokenizer.decode(BigInt64Array.of(1n, 0n))).toBe('<|endoftext|><|pad|>')
    expect(await tokenizer.decode(await tokenizer.encode('a<|pad|>b'), { skipSpecialTokens: true })).toBe('ab')
  })

  test.each([
    [{ 'tokenizer_config.json': { eos_token: { __type: 'AddedToken', content: '<|pad|>' } } }, { eos: 0 }],
    [
      { 'tokenizer_config.json': { eos_token: '<|pad|>' }, 'special_tokens_map.json': { eos_token: '<|endoftext|>' } },
      { eos: 1 },
    ],
    [
      {
        'tokenizer_config.json': { eos_token: '<|pad|>', added_tokens_decoder: {} },
        'special_tokens_map.json': { eos_token: '<|endoftext|>' },
      },
      { eos: 0 },
    ],
    [
      { 'config.json': { text_config: { bos_token_id: 0, eos_token_id: [1, 0], pad_token_id: -1 } } },
      { bos: 0, eos: 1 },
    ],
    [{}, {}],
  ])('special tokens from %j', async (files, special) => {
    expect((await loadTokenizer(folderWith({ 'tokenizer.json': json, ...files }))).special).toEqual(special)
  })

  test('options name and add tokens', async () => {
    const extended = await loadTokenizer(FILE, { addTokens: ['<a>', '<|pad|>', '<b>'], eos: '<b>', bos: 1400 })
    expect(extended).toMatchObject({ vocabularySize: 1402, special: { bos: 1400, eos: 1401, pad: 0 } })
    expect(await extended.encode('<b><a>')).toEqual([1401, 1400])
    expect(await failure(loadTokenizer(FILE, { eos: '</s>' }))).toBe(
      'loadTokenizer: eos is "</s>", which is not one token of this vocabulary. To add it, give addTokens: ["</s>"].',
    )
    expect(await failure(loadTokenizer(FILE, { pad: 1400 }))).toContain('pad is 1400, which is not')
  })

  test.each([1400, -1, 2 ** 32 + 5, 1.5])('decode refuses the id %s', async (id) => {
    expect(await failure(tokenizer.decode([5, id]))).toContain(`position 1, ${id}, is not in the vocabulary`)
  })

  test.skipIf(!has.slow)('a folder gives the ids and special tokens of transformers', async () => {
    const added = {
      content: '<tool>',
      special: true,
      normalized: false,
      lstrip: true,
      rstrip: false,
      single_word: false,
    }
    const folder = editedTokenizer((file, config) => {
      Object.assign(config, { tokenizer_class: 'PreTrainedTokenizerFast', added_tokens_decoder: { 1400: added } })
      const eos = { id: '<|endoftext|>', type_id: 0 }
      const single = [{ Sequence: { id: 'A', type_id: 0 } }, { SpecialToken: eos }]
      file.post_processor = {
        type: 'TemplateProcessing',
        single,
        pair: single,
        special_tokens: { [eos.id]: { id: eos.id, ids: [1], tokens: [eos.id] } },
      }
    })
    const text = `${PROBE} <tool>x`
    const ours = await loadTokenizer(folder)
    expect([
      await ours.encode(text),
      await ours.encode(text, { addSpecialTokens: true }),
      ours.vocabularySize,
      ours.special.eos,
    ]).toEqual(
      await python(
        `from transformers import AutoTokenizer
t = AutoTokenizer.from_pretrained(data[0])
result = [t.encode(data[1], add_special_tokens=False), t.encode(data[1]), len(t), t.eos_token_id]`,
        [folder, text],
      ),
    )
  })

  test('a script ends by itself, without Vitest', async () => {
    const script = `import { loadTokenizer } from 'vitest-llm-data'\nconsole.log(await (await loadTokenizer('${FILE}')).encode('<|endoftext|>'))`
    expect(await run(process.execPath, [fileWith('script.js', script)])).toEqual({
      status: 0,
      stdout: '[ 1 ]\n',
      stderr: '',
    })
  })
})

describe('a malformed tokenizer is an error that names the file', () => {
  test.each([
    ['no folder', () => 'no/such/folder', 'no/such/folder: There is no such file or folder'],
    ['a Hub name', () => 'openai-community/gpt2', 'write hf://openai-community/gpt2'],
    ['an empty folder', () => folderWith(), '<tmp>: No tokenizer'],
    ['an empty file', () => fileWith('tokenizer.json', ''), '<tmp>/tokenizer.json: This file is empty.'],
    [
      'a cut-off file',
      () => fileWith('tokenizer.json', json.slice(0, 5000)),
      '<tmp>/tokenizer.json:1: The JSON ends before',
    ],
    [
      'an LFS pointer',
      () => fileWith('tokenizer.json', 'version https://git-lfs.github.com/spec/v1\n'),
      'git lfs pull',
    ],
    ['a web page', () => fileWith('tokenizer.json', '<!DOCTYPE html><html>'), 'This is an HTML page'],
    ['the config', () => `${SAMPLE}/tokenizer/tokenizer_config.json`, 'tokenizer_config.json: This is not a tokenizer'],
    [
      'a broken config',
      () => folderWith({ 'tokenizer.json': json, 'tokenizer_config.json': '{\n"a": ,}' }),
      '<tmp>/tokenizer_config.json:',
    ],
    [
      'an unknown decoder',
      () => editedTokenizer((file) => (file.decoder = { type: 'Nope' })),
      'edited/tokenizer.json: This tokenizer cannot be loaded',
    ],
    [
      'a merge of strangers',
      () => editedTokenizer((file) => file.model.merges.push(['zz', 'qq'])),
      'out of vocabulary',
    ],
    ...[null, ''].map((map) => [
      `a charsmap of ${JSON.stringify(map)}`,
      () =>
        editedTokenizer(
          (file) =>
            (file.normalizer = { type: 'Sequence', normalizers: [{ type: 'Precompiled', precompiled_charsmap: map }] }),
        ),
      'edited/tokenizer.json: Its Precompiled normalizer has a null or empty precompiled_charsmap',
    ]),
    [
      'a damaged charsmap',
      () => editedTokenizer((file) => (file.normalizer = { type: 'Precompiled', precompiled_charsmap: '!!' })),
      'precompiled_charsmap is damaged',
    ],
    [
      'a prefix',
      () => editedTokenizer((file) => (file.model.continuing_subword_prefix = '##')),
      'edited/tokenizer.json: Its continuing_subword_prefix is "##"',
    ],
  ] as [string, () => string, string][])('%s', async (_, source, message) => {
    expect(await failure(loadTokenizer(source()))).toContain(message)
  })
})

describe('text that makes the Rust engine abort', () => {
  test('empty text under a Strip decoder is just empty', async () => {
    const stripping = await loadTokenizer(
      editedTokenizer(
        (file) =>
          (file.decoder = {
            type: 'Sequence',
            decoders: [file.decoder, { type: 'Strip', content: ' ', start: 0, stop: 1 }],
          }),
      ),
    )
    expect([await stripping.decode([]), await stripping.decode([1], { skipSpecialTokens: true })]).toEqual(['', ''])
    expect(await measureTokenizer(stripping, ['', 'the ferry'])).toMatchObject({ exactDocumentRatio: 1 })
  })

  test('a pattern that backtracks names its document, and the tokenizer lives on', async () => {
    const split = { type: 'Split', pattern: { Regex: '(a+)+$' }, behavior: 'Isolated', invert: false }
    const fragile = await loadTokenizer(
      editedTokenizer(
        (file) => (file.pre_tokenizer = { type: 'Sequence', pretokenizers: [split, file.pre_tokenizer] }),
      ),
    )
    const lines = Array.from({ length: 2000 }, (_, i) => (i === 1100 ? `${'a'.repeat(40)}b` : 'the tide'))
    expect(await failure(measureTokenizer(fragile, corpus(fileWith('a.txt', lines.join('\n'))))))
      .toMatchInlineSnapshot(`
      "<tmp>/a.txt:1101: The tokenizer edited failed on this input. The tokenizer engine crashed.
        Onig: Regex search error: retry-limit-in-match over
      Fix: A regular expression in the tokenizer backtracks without end on this text. Simplify the pattern, or break the text up."
    `)
    expect(await fragile.decode(await fragile.encode('still here'))).toBe('still here')
  })

  test('a missing unknown token names its document', async () => {
    const lacking = await loadTokenizer(
      editedTokenizer((file) => (file.model.unk_token = '<gone>'), `${SAMPLE}/uncased`),
    )
    expect(await failure(measureTokenizer(lacking, ['the', '한']))).toMatch(/^row 1: .*\n.*Missing \[UNK\] token/)
  })
})

describe('objects', () => {
  test('sync or async, with typed arrays, and called on themselves', async () => {
    class Bytes {
      name = 'bytes'
      vocabularySize = 256
      private encoder = new TextEncoder()
      encode(...args) {
        expect(args).toHaveLength(1)
        return Promise.resolve(this.encoder.encode(args[0]))
      }
      decode = (ids) => Uint8Array.from(ids)
    }
    const bytes = await loadTokenizer(new Bytes(), { eos: '\n' })
    expect(bytes).toMatchObject({ name: 'bytes', vocabularySize: 256, special: { eos: 10 } })
    expect([await bytes.encode('é'), await bytes.decode([0xc3, 0xa9])]).toEqual([[0xc3, 0xa9], 'é'])
  })

  test('a changed copy of a tokenizer is judged by its own functions', async ({ task }) => {
    await expect({ ...tokenizer, decode: () => 'other' }).not.toRoundTrip('text')
    expect(errorCodesOf(task)).toEqual(['round-trip'])
  })

  test.each([
    [{ encode: () => ['a'], decode: () => '' }, 'encode function returned a string at position 0'],
    [{ encode: () => [1, -1], decode: () => '' }, 'encode function returned -1 at position 1'],
    [{ encode: () => 'a', decode: () => '' }, 'returned a string, not a list of ids'],
    [{ encode: () => [1], decode: () => undefined }, 'decode function returned undefined, not text'],
  ])('a wrong result is located', async (source, message) => {
    expect(await failure(measureTokenizer(source as never, ['a']))).toMatch(new RegExp(`^row 0: .*${message}`))
  })

  test.skipIf(!has.transformersJs || !has.shared)('a transformers.js tokenizer and its tensors', async () => {
    const library = await import(
      pathToFileURL(resolve('test/peers/node_modules/@huggingface/transformers/dist/transformers.node.mjs')).href
    )
    const folder = `${DATA}/tokenizers/smollm2`
    const theirs = new library.PreTrainedTokenizer(
      readJson(`${folder}/tokenizer.json`),
      readJson(`${folder}/tokenizer_config.json`),
    )
    const wrapped = await loadTokenizer(theirs)
    expect(wrapped).toMatchObject({
      name: 'transformers.js',
      vocabularySize: 49_152,
      special: { bos: 1, eos: 2, pad: 2, unk: 0 },
    })
    const plain = vectors('token-ids').filter(
      (each) => each.tokenizer === 'smollm2' && /^(|Hello.*|Vraiment.*|<\|endo[^]*)$/.test(each.text),
    )
    expect(plain).toHaveLength(4)
    for (const { text, ids, decoded } of plain)
      expect([await wrapped.encode(text), await wrapped.decode(ids)]).toEqual([ids, decoded])
    await expect(theirs).toRoundTrip('Vraiment ?')
    expect(await inspectBatch(theirs(['Hello, world!', 'Hello'], { padding: true }), wrapped)).toMatchObject({
      shapes: { input_ids: [2, 4], attention_mask: [2, 4] },
      dtype: 'int64',
      preview: 'Hello, world!',
    })
  })
})
