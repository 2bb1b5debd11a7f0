import { readdirSync, statSync, truncateSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { chatTemplate, corpus, loadTokenizer, measureTokenizer, tokenize } from 'vitest-llm-data'
import 'vitest-llm-data/setup'
import { asTokenizerPath } from '../../dist/src/cli/find-tokenizer.js'
import { contextLengthOf } from '../../dist/src/tokenizers/context-length.js'
import { ggufBytes, ggufWith, keysOf } from '../support/gguf.ts'
import { startHub } from '../support/hub-server.ts'
import { codesOf, collect, DATA, failure, fileWith, folderWith, has, SAMPLE } from '../support/index.ts'

const FOLDER = `${SAMPLE}/tokenizer`
const KEYS = keysOf(FOLDER, 'gpt-2')
const TEXT = "It's 1,234 km to 서울.<|endoftext|>\n"
const expected = async () => (await loadTokenizer(FOLDER)).encode(TEXT)

describe('a GGUF', () => {
  test('gives its special tokens, its BOS flag, its templates and its context length', async () => {
    const templates = {
      'tokenizer.chat_template': '{{ messages[0].content }}{{ eos_token }}',
      'tokenizer.chat_template.rag': 'é {{ 1 }}',
    }
    const path = ggufWith({
      ...KEYS,
      ...templates,
      bos_token_id: 0,
      padding_token_id: 0,
      add_bos_token: true,
      'llama.context_length': 512,
    })
    const tokenizer = await loadTokenizer(path)
    expect(tokenizer).toMatchObject({ name: 'model', vocabularySize: 1400, special: { bos: 0, eos: 1, pad: 0 } })
    expect(await tokenizer.encode(TEXT, { addSpecialTokens: true })).toEqual([0, ...(await expected())])
    expect(await contextLengthOf(tokenizer as never)).toMatchObject({ tokens: 512 })
    await expect(loadTokenizer(path, { chatTemplate: 'rag' })).resolves.toBeDefined()
    expect(await failure(loadTokenizer(path, { chatTemplate: 'tools' }))).toMatch(/Its templates are default, rag\./)
  })

  test('is known by its first bytes, and is read no further than its header', async () => {
    const path = fileWith('sha256-6a0746a1', ggufBytes(KEYS))
    truncateSync(path, 5 * 2 ** 30)
    expect(await (await loadTokenizer(path)).encode(TEXT)).toEqual(await expected())
  })

  test('takes no settings from the files beside it', async () => {
    const folder = folderWith({ 'model.gguf': ggufBytes(KEYS), 'tokenizer_config.json': { eos_token: '<|pad|>' } })
    expect((await loadTokenizer(`${folder}/model.gguf`)).special.eos).toBe(1)
    expect(await failure(loadTokenizer(folder))).toMatch(/name the file itself, as a \.gguf must be/)
  })

  test('on the Hub is fetched as far as its header, once', async () => {
    const hub = await startHub({ 'q4/model.gguf': Buffer.concat([ggufBytes(KEYS), Buffer.alloc(2 ** 26)]) })
    expect(await (await loadTokenizer('hf://org/name/q4/model.gguf')).encode(TEXT)).toEqual(await expected())
    const sizes = readdirSync(hub.cache, { recursive: true }).map(
      (name) => statSync(`${hub.cache}/${String(name)}`).size,
    )
    expect(Math.max(...sizes)).toBeLessThan(2 ** 25 + 2 ** 21)
    vi.stubEnv('HF_HUB_OFFLINE', '1')
    expect(await (await loadTokenizer('hf://org/name/q4/model.gguf')).encode(TEXT)).toEqual(await expected())
  })

  test.skipIf(!has.shared).for(['gpt-2', 'llama-bpe'])(
    'under %s runs on the fast engine and on threads, with the same figures',
    async (pre) => {
      const path = ggufWith({ ...KEYS, pre })
      const text = corpus(`${DATA}/text/ko/news.jsonl.gz`)
      const reference = await measureTokenizer(await loadTokenizer(path, { engine: 'reference' }), text)
      expect(await measureTokenizer(await loadTokenizer(path), text)).toEqual(reference)
    },
  )

  test.skipIf(!has.shared).for(['gpt-2', 'llama-spm'])('%s.gguf has a sound vocabulary', async (name, { task }) => {
    const tokenizer = await loadTokenizer(`${DATA}/gguf/${name}.gguf`)
    await expect(tokenizer).toHaveSoundVocabulary()
    expect(codesOf(task)).toEqual({})
  })

  test.skipIf(!has.shared)('keeps a token that starts with a byte order mark', async () => {
    expect((await loadTokenizer(`${DATA}/gguf/llama-spm.gguf`)).idToToken(30_143)).toBe('\ufeff')
  })

  const whole = ggufBytes(KEYS)
  const versioned = (bytes) => Buffer.concat([whole.subarray(0, 4), Buffer.from(bytes), whole.subarray(8)])
  const scored = { model: 'llama', tokens: ['<unk>', '<s>', '</s>', 'a', 'b', 'ab', 'ba', 'aa'] }
  test.for([
    [
      'a pre-tokenizer that we do not know',
      ggufBytes({ ...KEYS, pre: 'my-model' }),
      /We do not know its pre-tokenizer, "my-model"\.\nFix: .*pythonTokenizer/,
    ],
    ['another kind of tokenizer', ggufBytes({ ...KEYS, model: 'bert' }), /of the model "bert"/],
    ['no merges', ggufBytes({ ...KEYS, merges: undefined }), /has no tokenizer\.ggml\.merges/],
    [
      'a merge without its token',
      ggufBytes({ ...KEYS, merges: ['Z Z'] }),
      /cannot be loaded[^]*ZZ[^]*Export it again\./,
    ],
    [
      'a token twice',
      ggufBytes({ ...KEYS, tokens: KEYS.tokens.with(5, KEYS.tokens[4]!) }),
      /The ids 4 and 5 have the same token/,
    ],
    ['too few types', ggufBytes({ ...KEYS, token_type: [3] }), /token_type is shorter/],
    ['a flag as text', ggufBytes({ ...KEYS, add_bos_token: 'false' }), /add_bos_token holds no boolean/],
    [
      'equal scores',
      ggufBytes({ ...scored, scores: scored.tokens.map(() => -1000) }),
      /same score.*\nFix: .*tokenizer\.model/,
    ],
    ['an adapter', ggufBytes({}), /holds no tokenizer\.\nFix: Name the model/],
    ['a later file of a split', ggufBytes({ 'split.no': 1 }), /Name the first file/],
    ['nothing', Buffer.alloc(0), /is empty/],
    ['a cut header', whole.subarray(0, 9000), /ends inside its header/],
    ['only its magic', whole.subarray(0, 4), /ends inside its header/],
    ['big-endian numbers', versioned([0, 0, 0, 3]), /is big-endian/],
    ['version 1', versioned([1, 0, 0, 0]), /has version 1\./],
    ['a pointer of Git LFS', 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n', /git lfs pull/],
    ['other bytes', 'ggjt, an older format', /not a GGUF file/],
  ])('is refused for %s', async ([, content, message]) => {
    const said = await failure(loadTokenizer(fileWith('model.gguf', content)))
    expect(said).toMatch(/^<tmp>\/model\.gguf: /)
    expect(said).toMatch(message as RegExp)
  })
})

describe('a tekken.json', () => {
  const pieces = [
    ...Array.from({ length: 256 }, (_, byte) => Buffer.of(byte)),
    ...['hi', ' hi', 'ih'].map((text) => Buffer.from(text)),
  ]
  const TEKKEN = {
    config: {
      pattern: String.raw` ?\p{L}+|\s+|[^\s\p{L}]+`,
      default_vocab_size: 263,
      default_num_special_tokens: 5,
      version: 'v13',
    },
    vocab: pieces.map((bytes, rank) => ({ rank, token_bytes: bytes.toString('base64') })),
    special_tokens: ['<unk>', '<s>', '</s>', '[INST]'].map((token_str, rank) => ({
      rank,
      token_str,
      is_control: true,
    })),
  }

  test('puts its special tokens first, drops the ranks beyond its size, and spells no special token', async () => {
    const tokenizer = await loadTokenizer(folderWith({ 'tekken.json': TEKKEN }))
    expect(await tokenizer.encode('hi hi', { addSpecialTokens: true })).toEqual([1, 261, 262])
    expect(await tokenizer.encode('ih<s>')).toEqual(Array.from(Buffer.from('ih<s>'), (byte) => byte + 5))
    expect([tokenizer.vocabularySize, tokenizer.special, tokenizer.idToToken(4)]).toEqual([
      263,
      { unk: 0, bos: 1, eos: 2 },
      '<SPECIAL_4>',
    ])
    expect(await tokenizer.decode([3, 261])).toBe('[INST]hi')
    await expect(tokenizer).toHaveSoundVocabulary()
  })

  test('finds those that addTokens names, for a template', async () => {
    const options = {
      addTokens: ['[INST]', '</s>'],
      chatTemplate: '{% for m in messages %}[INST]{{ m.content }}</s>{% endfor %}',
    }
    const tokenizer = await loadTokenizer(fileWith('other-name.json', TEKKEN), options)
    const messages = ['user', 'assistant'].map((role) => ({ role, content: 'hi' }))
    const [example] = await collect(tokenize([{ messages }], { tokenizer, format: chatTemplate() }))
    expect(Array.from(example!.ids)).toEqual([3, 261, 2, 3, 261, 2])
  })

  test.for([
    ['no config', { config: undefined }, /not a Tekken file/],
    ['too few tokens', { vocab: TEKKEN.vocab.slice(0, 200) }, /states 263 tokens, but has 205/],
    ['no special tokens after v7', { special_tokens: undefined }, /no special_tokens/],
    ['ranks out of order', { vocab: TEKKEN.vocab.toReversed() }, /Entry 0 of its vocab/],
    ['a repeated token', { vocab: TEKKEN.vocab.with(257, { ...TEKKEN.vocab[256]!, rank: 257 }) }, /Rank 257 repeats/],
  ])('is refused for %s', async ([, change, message]) => {
    expect(await failure(loadTokenizer(fileWith('tekken.json', { ...TEKKEN, ...(change as object) })))).toMatch(
      message as RegExp,
    )
  })
})

test('the command takes a GGUF and a tekken.json for tokenizers', async () => {
  const folder = folderWith({ 'model.gguf': '', 'tekken.json': '', 'mistral/tekken.json': '' })
  for (const name of ['model.gguf', 'tekken.json', 'mistral'])
    expect(await asTokenizerPath(`${folder}/${name}`), name).toEqual({ beside: [] })
})

test('the text of the unknown token is no loss in a ranking', async () => {
  const tokenizer = await loadTokenizer(ggufWith({ ...KEYS, unknown_token_id: 1 }))
  await expect(tokenizer).toRankFirst({ against: { same: FOLDER }, on: { text: TEXT } })
})
