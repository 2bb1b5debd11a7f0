import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { loadTokenizer, type TokenizerOptions } from 'vitest-llm-data'
import { startHub } from '../support/hub-server.ts'
import { DATA, failure, fileWith, folderWith, has, python, readJson, SAMPLE, vectors } from '../support/index.ts'

const UDHR = `${DATA}/text/parallel/udhr`
const AWKWARD = [
  ...vectors('token-ids').flatMap(({ tokenizer, text }) => (tokenizer === 'gpt2' ? [text] : [])),
  'The Ferry 섬으로 12345 café e\u0302\u0323 \u00ea\u0323 \uff21\u0301 \uff76\uff9e I\u0307 \u03c9\u0345',
  '<0x41> <s>a</s> <unk> <pad> a <mask> b [MASK] [CLS]',
  '<sep>',
  'a<sep>b <sep> <sep><sep2>  <tool>x <extra>',
  ' \u2581a\u2581 \u2581',
  '\x01',
  'line  \n  \nnext \n ',
  '<|endofprompt|><|fim_prefix|><|start|>a<|reserved_200013|>',
]
const udhr = () => readdirSync(UDHR).flatMap((name) => readFileSync(`${UDHR}/${name}`, 'utf8').trimEnd().split('\n'))

/** Each reads `source` and `texts`, and sets the ids of each text and what they decode to. */
const ORACLES = {
  sentencepiece: `import sentencepiece
t = sentencepiece.SentencePieceProcessor(model_file=source)
result = [[ids, t.decode(ids)] for ids in t.encode(texts)]`,
  tiktoken: `import base64, tiktoken, tiktoken_ext.openai_public as public
path, given = source
ranks = {base64.b64decode(token): int(rank) for token, rank in map(str.split, open(path))}
public.load_tiktoken_bpe = lambda *args, **keywords: ranks
if "encoding" in given: t = tiktoken.Encoding(**getattr(public, given["encoding"])())
else: t = tiktoken.Encoding("own", pat_str=given["pattern"], mergeable_ranks=ranks, special_tokens=given["specialTokens"])
result = [[ids, t.decode(ids)] for ids in (t.encode(text, allowed_special="all") for text in texts)]`,
}

async function expectSame(tokenizer, texts: string[], expected: [number[], string][], options = {}) {
  const ours = await Promise.all(
    texts.map(async (text) => {
      const ids = await tokenizer.encode(text, options)
      return [ids, await tokenizer.decode(ids)]
    }),
  )
  expect(expected).toHaveLength(texts.length)
  const differing = texts.flatMap((text, i) =>
    JSON.stringify(ours[i]) === JSON.stringify(expected[i]) ? [] : [{ text, ours: ours[i], theirs: expected[i] }],
  )
  expect(differing.length, JSON.stringify(differing.slice(0, 3))).toBe(0)
}

async function expectAs(oracle: keyof typeof ORACLES, source, loading, texts: string[]) {
  const [tokenizer, expected] = await Promise.all([
    loading,
    python(`source, texts = data\n${ORACLES[oracle]}`, [source, texts]),
  ])
  await expectSame(tokenizer, texts, expected)
}

/** One run for many folders, because transformers is slow to import. */
function transformers(folders: string[], texts: string[]) {
  return python(
    `from transformers import AutoTokenizer
def facts(t):
    encoded = [[ids, t.decode(ids, clean_up_tokenization_spaces=False)] for ids in t(data[1])["input_ids"]]
    special = {role: getattr(t, role + "_token_id") for role in ["bos", "eos", "pad", "unk"]}
    return {"encoded": encoded, "size": len(t), "special": {k: v for k, v in special.items() if v is not None}}
result = [facts(AutoTokenizer.from_pretrained(folder)) for folder in data[0]]`,
    [folders, texts],
  )
}

const sample = readJson(`${SAMPLE}/tokenizer/tokenizer.json`).model
const BPE = {
  'vocab.json': sample.vocab,
  'merges.txt': `#version: 0.2\n${sample.merges.map((pair) => `${pair.join(' ')}\n`).join('')}`,
}
const WORDS = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]', 'the', 'cafe', '##s', '中', '##文', '文']
const vocabTxt = (...more: string[]) => `${[...WORDS, ...more].join('\n')}\n`

/** All bytes, each with its value as its rank, and then these tokens. */
function rankFile(tokens: string[] = []) {
  const all = [...Array.from({ length: 256 }, (_, byte) => Buffer.of(byte)), ...tokens.map((text) => Buffer.from(text))]
  return all.map((bytes, rank) => `${bytes.toString('base64')} ${rank}\n`).join('')
}

/** A protobuf field that is short enough for a length of one byte. */
function field(number: number, value: number | string | Buffer | Buffer[]) {
  const tag = number * 8 + (typeof value === 'number' ? 0 : 2)
  const head = tag < 128 ? [tag] : [(tag & 127) | 128, tag >> 7]
  if (typeof value === 'number') return Buffer.of(...head, value)
  const body = Array.isArray(value) ? Buffer.concat(value) : Buffer.from(value)
  return Buffer.of(...head, body.length, ...body)
}

function piece(text: string, type = 1, score = 0) {
  const float = Buffer.of(0x15, 0, 0, 0, 0)
  float.writeFloatLE(score, 1)
  return field(1, [field(1, text), float, field(3, type)])
}

/** Ids 0 to 2 are `<unk>`, `<s>` and `</s>`; 3 to 7 are `▁`, `a`, `b`, `ab` and `▁ab`. */
function spModel({ trainer = [] as Buffer[], normalizer = [] as Buffer[], more = [] as Buffer[] } = {}) {
  const normal = Object.entries({ '▁': -5, a: -5, b: -5, ab: -1, '▁ab': -2 }).map(([text, n]) => piece(text, 1, n))
  const reserved = [piece('<unk>', 2), piece('<s>', 3), piece('</s>', 3)]
  return Buffer.concat([...reserved, ...normal, ...more, field(2, trainer), field(3, normalizer)])
}

describe('tiny files', () => {
  test.each(['', '/vocab.json', '/merges.txt'])('vocab.json and merges.txt, as folder%s', async (name) => {
    const [ours, whole] = await Promise.all([
      loadTokenizer(folderWith(BPE) + name),
      loadTokenizer(`${SAMPLE}/tokenizer`),
    ])
    const text = 'The ferry 섬으로 <|endoftext|> café'
    expect(await ours.encode(text)).toEqual(await whole.encode(text))
  })

  test.each([
    ['no capitals', { 'vocab.txt': vocabTxt() }, {}, [5, 6, 7]],
    ['CRLF and a byte order mark', { 'vocab.txt': `\ufeff${vocabTxt().replaceAll('\n', '\r\n')}` }, {}, [5, 6, 7]],
    ['capitals', { 'vocab.txt': vocabTxt('The') }, {}, [11, 1]],
    ['the option', { 'vocab.txt': vocabTxt('The') }, { lowercase: true }, [5, 6, 7]],
    ['a config', { 'vocab.txt': vocabTxt(), 'tokenizer_config.json': { do_lower_case: false } }, {}, [1, 1]],
  ])('vocab.txt with %s', async (_, files, options, ids) => {
    const tokenizer = await loadTokenizer(folderWith(files), options)
    expect(await tokenizer.encode('The cafés', { addSpecialTokens: true })).toEqual([2, ...ids, 3])
    expect(tokenizer.special).toEqual({ pad: 0, unk: 1 })
  })

  test.each([
    ['Unigram', 1],
    ['BPE', 2],
  ])('a SentencePiece %s model', async (_, type) => {
    const path = fileWith('own.model', spModel({ trainer: [field(3, type)] }))
    const tokenizer = await loadTokenizer(path)
    expect(tokenizer).toMatchObject({ vocabularySize: 8, special: { unk: 0, bos: 1, eos: 2 } })
    expect([tokenizer.idToToken(1), await tokenizer.encode(' ab  bab<s> ')]).toEqual(['<s>', [7, 3, 5, 6, 0]])
    expect(await tokenizer.decode([1, 7, 0, 2])).toBe('ab ⁇ ')
    expect(await tokenizer.decode([1, 7, 0, 2], { skipSpecialTokens: true })).toBe('ab')
    expect(await (await loadTokenizer(path, { addTokens: ['</s>', '<x>'] })).encode('ab</s><x>')).toEqual([7, 2, 8])
  })

  test("a SentencePiece folder has its configuration's tokens, and the file does not", async () => {
    const added = { 1: { content: '<s>', special: true }, 8: { content: '<end>', special: true } }
    const folder = folderWith({
      'tokenizer.model': spModel(),
      'tokenizer_config.json': { add_bos_token: true, eos_token: '<end>', added_tokens_decoder: added },
    })
    const [whole, alone] = await Promise.all([loadTokenizer(folder), loadTokenizer(`${folder}/tokenizer.model`)])
    expect([whole.special.eos, await whole.encode('ab<end>', { addSpecialTokens: true })]).toEqual([8, [1, 7, 8]])
    expect([alone.special.eos, await alone.encode('ab<end>')]).toEqual([2, [7, 0]])
  })

  test('a rank file keeps the gaps in its ids, whatever its name', async () => {
    const options = { pattern: String.raw`\w+|\s`, specialTokens: { '<|endoftext|>': 300 }, addTokens: ['<x>'] }
    const tokenizer = await loadTokenizer(folderWith({ 'tokenizer.model': rankFile(['bc', 'ab', 'xyz']) }), options)
    expect(await tokenizer.encode('abc xyz<|endoftext|>')).toEqual([97, 256, 32, 258, 300])
    expect([tokenizer.special, tokenizer.idToToken(299)]).toEqual([{ eos: 300 }, undefined])
    expect(await tokenizer.encode('<x>')).toEqual([301])
  })

  test('on the Hub, other formats are asked for only without a tokenizer.json', async () => {
    const json = readFileSync(`${SAMPLE}/tokenizer/tokenizer.json`)
    const { hub } = await startHub({
      'tokenizer.json': json,
      'old/spiece.model': spModel(),
      'tokenizer.model.v3': spModel(),
    })
    await loadTokenizer('hf://org/name')
    expect(hub.requests.filter(({ url }) => /vocab|\.model|tiktoken/.test(url))).toEqual([])
    for (const source of ['hf://org/name/old', 'hf://org/name/old/spiece.model', 'hf://org/name/tokenizer.model.v3'])
      expect(await (await loadTokenizer(source)).encode('ab')).toEqual([7])
  })
})

describe('refusals', () => {
  const config = (settings) => ({ 'tokenizer_config.json': settings })
  const sp = (parts) => ({ 'spiece.model': spModel(parts) })
  const ranks = { 'tiktoken.model': rankFile(['ab']) }
  const loop = Buffer.alloc(4 + 1024 + 1)
  loop.writeUInt32LE(1024)
  loop.writeUInt32LE((1 << 10) | 1, 8)
  const looping = Buffer.concat([spModel(), Buffer.of(0x1a, 0x88, 0x08, 0x12, 0x85, 0x08), loop])

  test.each([
    [{ ...BPE, ...config({ tokenizer_class: 'CLIPTokenizer' }) }, 'vocab.json: Its tokenizer_class is "CLIPTokenizer"'],
    [{ ...BPE, 'config.json': { model_type: 'whisper' } }, 'vocab.json: Its model_type is "whisper"'],
    [{ 'vocab.json': sample.vocab }, 'vocab.json: There is no merges.txt beside it.'],
    [{ ...BPE, 'vocab.json': { a: 'b' } }, 'vocab.json: This is not a vocabulary'],
    [{ ...BPE, 'merges.txt': 'a b c' }, 'merges.txt:1: This line is not two tokens'],
    [{ ...BPE, 'merges.txt': '#version: 0.2\nq zzz' }, 'merges.txt:2: This merge needs a token'],
    [{ 'vocab.json': { a: 0, aa: 1 }, 'merges.txt': 'a a' }, 'not a byte-level vocabulary'],
    [{ 'vocab.json': { ...sample.vocab, '.Ċ': 1400 }, 'merges.txt': '. Ċ' }, `GPT-2's split pattern cannot give`],
    [{ 'vocab.txt': '' }, 'vocab.txt: This file is empty.'],
    [{ 'vocab.txt': 'some\ntext\n' }, 'vocab.txt: This is not a WordPiece vocabulary'],
    [{ 'vocab.txt': vocabTxt('café') }, 'does not show whether text is lowercased'],
    [{ 'vocab.txt': vocabTxt('The'), 'config.json': { model_type: 'bert' } }, 'transformers would lowercase'],
    [{ 'vocab.txt': vocabTxt(), ...config({ tokenizer_class: 'BertJapaneseTokenizer' }) }, '"BertJapaneseTokenizer"'],
    [{ 'spiece.model': 'version https://git-lfs.github.com/spec/v1\n' }, 'git lfs pull'],
    [{ 'spiece.model': Buffer.alloc(99, 255) }, 'spiece.model: This SentencePiece model is cut off or damaged'],
    [{ 'spiece.model': spModel().subarray(0, 5) }, 'it ends in the middle of a field'],
    [{ 'spiece.model': Buffer.concat([spModel(), Buffer.alloc(8)]) }, 'it is not in the protobuf format'],
    [{ 'spiece.model': looping }, 'its charsmap has a loop'],
    [sp({ normalizer: [field(2, 'nonsense')] }), 'its charsmap has a wrong size'],
    [sp({ more: [piece('a')] }), 'a piece is in it twice'],
    [sp({ trainer: [field(35, 1)] }), 'do not agree with byte_fallback'],
    [sp({ trainer: [field(3, 3)] }), 'has the model_type word'],
    [sp({ trainer: [field(24, 1)] }), 'has treat_whitespace_as_suffix'],
    [sp({ normalizer: [field(5, 0)] }), 'has escape_whitespaces turned off'],
    [sp({ more: [piece('ba', 5)] }), 'has unused pieces'],
    [sp({ more: [field(5, [field(2, 'rules')])] }), 'has denormalization rules'],
    [{ ...sp({}), 'added_tokens.json': { '<pad>': 1 } }, 'gives a token the id 1'],
    [ranks, 'tiktoken.model: A tiktoken file holds no split pattern'],
    [{ 'cl100k_base.tiktoken': rankFile() }, 'It has 256 ranks, but cl100k_base has 100,256.'],
    [{ 'tiktoken.model': `${rankFile()}YW` }, 'tiktoken.model:257: This line is not a token in base64'],
    [{ 'tiktoken.model': rankFile(['a']) }, 'tiktoken.model:257: This line repeats'],
    [{ 'tiktoken.model': 'YQ== 0\nYg== 1\n' }, 'The byte 0 has no rank'],
  ])('%#: $1', async (files, message) => {
    const loading = loadTokenizer(folderWith(files))
    expect(await failure(loading)).toContain(message)
    await expect(loading).rejects.toMatchObject({ name: 'InputError' })
  })

  test.each([
    { ...BPE, 'vocab.json': { secret: 'b' } },
    { ...BPE, 'merges.txt': 'q secret' },
    { 'vocab.json': { ...sample.vocab, secret: 1400, '.secret': 1401 }, 'merges.txt': '. secret' },
    { 'vocab.txt': 'a', ...config({ unk_token: 'secret' }) },
    { ...sp({}), 'added_tokens.json': { secret: 1 } },
  ])('redact hides the token at fault: %#', async (files) => {
    const compare = (redact) =>
      failure(expect({ encode: () => [], decode: () => '' }).toBeCompatibleWith(folderWith(files), { redact }))
    expect(await compare(false)).toContain('secret')
    expect(await compare(true)).not.toContain('secret')
  })

  test('a SentencePiece model that is cut off anywhere', async () => {
    const whole = spModel()
    for (let length = 1; length < whole.length; length++)
      expect(await failure(loadTokenizer(fileWith('a.model', whole.subarray(0, length))))).toContain('is cut off')
  })

  test.each([
    [BPE, { lowercase: false }, 'lowercase is for a WordPiece vocabulary, but the source is a BPE vocabulary'],
    [sp({}), { encoding: 'r50k_base' }, 'encoding is for a tiktoken file, but the source is a SentencePiece model'],
    [{ 'tokenizer.json': {} }, { pattern: '.' }, 'but the source is a tokenizer.json'],
    [undefined, { lowercase: true }, 'but the source is an object'],
    [ranks, { encoding: 'r50k_base', pattern: '.' }, 'give encoding or pattern, not both'],
    [ranks, { specialTokens: { a: 300 } }, 'specialTokens needs pattern'],
    [ranks, { pattern: '.', specialTokens: { '<a>': 256 } }, 'already has that id'],
    [ranks, { pattern: '(?s:.)' }, 'pattern has "(?s"'],
  ] as [object | undefined, TokenizerOptions, string][])('options %#', async (files, options, message) => {
    const loading = loadTokenizer(files ? folderWith(files) : { encode: () => [], decode: () => '' }, options)
    expect(await failure(loading)).toContain(message)
    await expect(loading).rejects.toMatchObject({ name: 'UsageError' })
  })
})

describe.skipIf(!has.slow).concurrent('the ids and text of Python', { timeout: 120_000 }, () => {
  test('transformers, for each class and setting', async () => {
    const tool = { 1400: { content: '<tool>', special: false, normalized: true, lstrip: true } }
    const words = { 'vocab.txt': vocabTxt('The', 'café', 'Ferry', 'a', 'b') }
    const folders = [
      [BPE, 'GPT2Tokenizer', { add_prefix_space: true, add_bos_token: true, pad_token: '<|pad|>' }],
      [BPE, 'GPT2TokenizerFast', { added_tokens_decoder: tool, additional_special_tokens: ['<extra>'] }],
      [BPE, 'CodeGenTokenizer', {}],
      ...['Roberta', 'Bart', 'Longformer', 'LED'].map((name) => [BPE, `${name}Tokenizer`, {}]),
      [BPE, 'RobertaTokenizer', { mask_token: { __type: 'AddedToken', content: '<mask>', lstrip: true } }],
      [BPE, 'Qwen2Tokenizer', { unk_token: null }],
      [words, 'BertTokenizer', { do_lower_case: true, strip_accents: false }],
      [words, 'BertTokenizer', { do_lower_case: false, strip_accents: true, tokenize_chinese_chars: false }],
      ...['DistilBert', 'Electra', 'ConvBert', 'MobileBert', 'SqueezeBert', 'LayoutLM'].map((name) => [
        { 'vocab.txt': vocabTxt() },
        `${name}Tokenizer`,
        {},
      ]),
    ].map(([files, name, settings]) =>
      folderWith({ ...(files as object), 'tokenizer_config.json': { tokenizer_class: name, ...(settings as object) } }),
    )
    for (const [i, { encoded, size, special }] of (await transformers(folders, AWKWARD)).entries()) {
      const tokenizer = await loadTokenizer(folders[i]!)
      expect([i, tokenizer.vocabularySize, tokenizer.special]).toEqual([i, size, special])
      await expectSame(tokenizer, AWKWARD, encoded, { addSpecialTokens: true })
    }
  })

  test('sentencepiece, on models that it trains', async () => {
    const symbols = { user_defined_symbols: ['<sep>', '<sep2>', 'err'], control_symbols: ['<mask>'] }
    const raw = { normalization_rule_name: 'identity', remove_extra_whitespaces: false }
    const settings = [
      { model_type: 'unigram', ...symbols },
      { model_type: 'unigram', byte_fallback: true, add_dummy_prefix: false, ...raw },
      { model_type: 'bpe', byte_fallback: true, normalization_rule_name: 'nmt_nfkc_cf', ...symbols },
      { model_type: 'bpe', add_dummy_prefix: false, normalization_rule_tsv: fileWith('a.tsv', '41\t61 61\n') },
      { model_type: 'bpe', user_defined_symbols: ['\t'] },
      { model_type: 'bpe', normalization_rule_tsv: fileWith('a.tsv', '61 62\t63\n') },
    ]
    const folder = folderWith()
    const lines = ['en', 'ko'].flatMap((name) => readFileSync(`${SAMPLE}/${name}.jsonl`, 'utf8').trimEnd().split('\n'))
    await python(
      `import sentencepiece
for i, each in enumerate(data[1]):
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(data[2]), model_prefix=f"{data[0]}/{i}",
        vocab_size=600, hard_vocab_limit=False, minloglevel=2, num_threads=1, **each)
result = None`,
      [folder, settings, lines],
    )
    for (const path of [0, 1, 2, 3].map((i) => `${folder}/${i}.model`))
      await expectAs('sentencepiece', path, loadTokenizer(path), [...AWKWARD, ...lines])
    expect(await failure(loadTokenizer(`${folder}/4.model`))).toContain('a user-defined piece that its normalizer')
    expect(await failure(loadTokenizer(`${folder}/5.model`))).toContain('normalization rules of its own')
  })

  test('tiktoken, with a pattern that the engine would read in another way', async () => {
    const path = fileWith('own.tiktoken', rankFile(['12', '34', '123', '1234', ' \n', '  ', 'ne', 'li', 'line']))
    const options = { pattern: String.raw`^\pL|\p{N}{1,3}+|[\pL$]++|\s++$|\s`, specialTokens: { '<sep>': 999 } }
    await expectAs('tiktoken', [path, options], loadTokenizer(path, options), AWKWARD)
  })

  test.each([
    ['r50k_base', 50_256],
    ['o200k_harmony', 199_998],
  ] as const)('tiktoken, with the pattern and special tokens of %s', async (encoding, count) => {
    // Every pair of ASCII characters merges, so that the ids show where the pattern splits.
    const pairs = Array.from({ length: 128 * 128 }, (_, i) => String.fromCharCode(i >> 7, i & 127))
    const filler = Array.from({ length: count - 256 - pairs.length }, (_, i) => `~~${i.toString(36)}`)
    const path = fileWith('ranks.tiktoken', rankFile([...pairs, ...filler]))
    const tokenizer = await loadTokenizer(path, { encoding })
    const texts = [...AWKWARD, "camelCase HTTPServer'S a/\n/b <|reserved_200018|>"]
    const expected = await python(`source, texts = data\n${ORACLES.tiktoken}`, [[path, { encoding }], texts])
    expect(await Promise.all(texts.map((text) => tokenizer.encode(text)))).toEqual(expected.map(([ids]) => ids))
  })

  describe('on real files and the UDHR', () => {
    test('Mistral', async () => {
      const path = `${DATA}/tokenizers/mistral-v0.1/tokenizer.model`
      await expectAs('sentencepiece', path, loadTokenizer(path), [...AWKWARD, ...udhr()])
    })

    test('cl100k_base', async () => {
      const folder = `${DATA}/tokenizers/cl100k_base`
      const source = [`${folder}/cl100k_base.tiktoken`, { encoding: 'cl100k_base' }]
      await expectAs('tiktoken', source, loadTokenizer(folder), [...AWKWARD, ...udhr()])
    })

    test('KcBERT, and GPT-2 where there is a Hub', async () => {
      const texts = [...AWKWARD, ...udhr()]
      const path = `${DATA}/tokenizers/kcbert/vocab.txt`
      const cased = folderWith({
        'vocab.txt': readFileSync(path),
        'tokenizer_config.json': { tokenizer_class: 'BertTokenizer', do_lower_case: false },
      })
      const sources = [path, ...(has.hub ? ['hf://openai-community/gpt2/vocab.json'] : [])]
      const expected = await transformers([cased, 'openai-community/gpt2'].slice(0, sources.length), texts)
      for (const [i, source] of sources.entries())
        await expectSame(await loadTokenizer(source), texts, expected[i].encoded, { addSpecialTokens: true })
    })

    test.skipIf(!has.hub)('T5', async () => {
      const tokenizer = await loadTokenizer('hf://google-t5/t5-small/spiece.model')
      const path = await python(
        'from huggingface_hub import hf_hub_download\nresult = hf_hub_download("google-t5/t5-small", "spiece.model")',
      )
      const isTie = (text) => text.startsWith('abab')
      await expectAs(
        'sentencepiece',
        path,
        tokenizer,
        [...AWKWARD, ...udhr()].filter((text) => !isTie(text)),
      )

      // The same pieces in another order score the same, and rounding picks one.
      const ties = AWKWARD.filter(isTie)
      const [[ids]] = await python(`source, texts = data\n${ORACLES.sentencepiece}`, [path, ties])
      const sorted = (list: number[]) => [...list].sort((a, b) => a - b)
      expect(sorted(await tokenizer.encode(ties[0]))).toEqual(sorted(ids))
    })
  })
})
