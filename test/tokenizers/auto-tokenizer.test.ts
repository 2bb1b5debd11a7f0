import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { CLASS_OF_MODEL_TYPE } from '../../dist/src/tokenizers/files/auto-class.js'
import { asTransformersBuilds } from '../../dist/src/tokenizers/rebuilt.js'
import { codesOf, DATA, folderWith, has, lastReport, python } from '../support/index.ts'
import { modelFolder } from '../support/model-folders.ts'

const TEXTS = [
  'Hello World, it is 2024: 12345  67 apples!',
  "  DON'T split\n\nthese\t lines \r\n",
  'Cafe\u0301 ﬁn café 한국어 文字 किताब 😀',
  'def f(x):\n    return x.y_z  + 1  ',
  ...'<s> </s> <|endoftext|> <|im_end|> <|pad|> <tool> <img> [MASK] <mask> <extra_id_0>'
    .split(' ')
    .map((token) => `a ${token} b${token}c`),
]

const decoder = (tokens) => ({
  added_tokens_decoder: Object.fromEntries(
    Object.entries(tokens).map(([id, token]) => [id, { normalized: false, special: true, ...(token as object) }]),
  ),
})
const as = (name, more = {}) => ({ tokenizer_class: name, ...more })
const SENTENCEPIECE = `${DATA}/tokenizers/mistral-v0.1/tokenizer.model`
const addTool = (file) => file.added_tokens.push({ ...file.added_tokens[0], id: 50_257, content: '<tool>' })

/** A name, the folder, and whether the class gives other ids than the file. */
const LOCAL: [string, () => string, boolean][] = [
  ['a plain class', () => modelFolder('polyglot-ko'), false],
  [
    'a pad token that only the configuration names',
    () => modelFolder('gpt2', { config: { pad_token: '<|pad|>' } }),
    false,
  ],
  [
    'tokens under every kind of key',
    () =>
      modelFolder('gpt2', {
        config: {
          additional_special_tokens: ['<tool>'],
          image_token: '<img>',
          mask_token: '<mask>',
          pad_token: '<|pad|>',
          bos_token: '<s>',
        },
      }),
    false,
  ],
  [
    'a special token that is an ordinary one in the file',
    () => modelFolder('gpt2', { config: { pad_token: 'orld' } }),
    false,
  ],
  [
    'the older side files',
    () =>
      modelFolder('gpt2', {
        'special_tokens_map.json': { pad_token: { content: '<|pad|>', lstrip: true }, eos_token: '</s>' },
        'added_tokens.json': { '<tool>': 50_257 },
      }),
    false,
  ],
  [
    'added_tokens_decoder with flags of its own',
    () =>
      modelFolder('gpt2', {
        config: decoder({
          50_256: { content: '<|endoftext|>', lstrip: true, rstrip: true },
          50_257: { content: '<tool>', special: false },
        }),
      }),
    false,
  ],
  ['split_special_tokens', () => modelFolder('smollm2', { config: { split_special_tokens: true } }), false],
  [
    'split_special_tokens with tokens past the vocabulary',
    () =>
      modelFolder('gpt2', {
        config: {
          split_special_tokens: true,
          ...decoder({ 50_257: { content: '<|pad|>' }, 50_258: { content: '<tool>', special: false } }),
          pad_token: '<|pad|>',
        },
      }),
    false,
  ],
  ['the class that the file was made with', () => modelFolder('gpt2', { config: as('GPT2Tokenizer') }), false],
  ['Llama', () => modelFolder('mistral-v0.1', { config: as('LlamaTokenizer') }), false],
  ['Llama on a byte-level file', () => modelFolder('smollm2', { config: as('LlamaTokenizerFast') }), false],
  [
    'a model that is always run from its file',
    () => modelFolder('smollm2', { config: as('GPT2Tokenizer'), 'config.json': { model_type: 'granite' } }),
    false,
  ],
  [
    'a plain class in place of that of the model',
    () => modelFolder('bert-base-cased', { 'config.json': { model_type: 'bert' } }),
    false,
  ],
  ['GPT-NeoX', () => modelFolder('gpt-neox', { config: as('GPTNeoXTokenizer') }), false],
  ['SmolLM2', () => modelFolder('smollm2', { config: as('GPT2Tokenizer') }), true],
  [
    'a model that overrules the class',
    () => modelFolder('polyglot-ko', { 'config.json': { model_type: 'qwen2' } }),
    true,
  ],
  ['Qwen3.5', () => modelFolder('polyglot-ko', { config: as('Qwen3_5Tokenizer') }), true],
  ['Cohere', () => modelFolder('gpt2', { config: as('CohereTokenizer') }), true],
  ['a prefix space', () => modelFolder('gpt2', { config: as('GPT2TokenizerFast', { add_prefix_space: true }) }), true],
  [
    'a token that added_tokens_decoder lacks',
    () =>
      modelFolder('gpt2', {
        edit: addTool,
        config: as('GPT2Tokenizer', decoder({ 50_256: { content: '<|endoftext|>' } })),
      }),
    true,
  ],
  ['Llama with legacy', () => modelFolder('mistral-v0.1', { config: as('LlamaTokenizer', { legacy: true }) }), true],
  ['Gemma', () => modelFolder('mistral-v0.1', { config: as('GemmaTokenizer') }), true],
  ['a cased BERT without do_lower_case', () => modelFolder('bert-base-cased', { config: as('BertTokenizer') }), true],
]

const ON_HUB: [string, boolean][] = [
  ['HuggingFaceTB/SmolLM2-135M-Instruct', true],
  ['google/flan-t5-small', true],
  ['google-t5/t5-small', false],
  ['google-bert/bert-base-cased', false],
  ['distilbert/distilbert-base-uncased', false],
  ['dslim/bert-base-NER', false],
  ['FacebookAI/roberta-base', false],
  ['FacebookAI/xlm-roberta-base', false],
  ['facebook/bart-large-cnn', false],
  ['openai-community/gpt2', false],
  ['sentence-transformers/all-mpnet-base-v2', false],
]

const ORACLE = `
from transformers import AutoTokenizer
result = []
for source in data['sources']:
    t = AutoTokenizer.from_pretrained(source.removeprefix('hf://'))
    ids = [t.encode(text, add_special_tokens=False) for text in data['texts']] + [t.encode(data['texts'][0])]
    special = {role: getattr(t, role + '_token_id') for role in ('bos', 'eos', 'pad', 'unk')}
    result.append({'ids': ids, 'size': len(t), 'special': {role: id for role, id in special.items() if id is not None}})`

async function idsOf(tokenizer) {
  const plain = await Promise.all(TEXTS.map((text) => tokenizer.encode(text)))
  return [...plain, await tokenizer.encode(TEXTS[0], { addSpecialTokens: true })]
}

function compareWithPython(folders: [string, () => string, boolean][]) {
  let sources, expected
  beforeAll(async () => {
    sources = folders.map(([, make]) => make())
    expected = await python(ORACLE, { sources, texts: TEXTS })
  })

  test.for(folders.map(([name, , differs], i) => ({ name, differs, i })))('$name', async ({ differs, i }, { task }) => {
    const tokenizer = await loadTokenizer(sources[i])
    const { ids, size, special } = expected[i]
    const built = await asTransformersBuilds(tokenizer as never)
    expect(await idsOf(built)).toEqual(ids)
    expect(built!.vocabularySize).toBe(size)

    await expect(tokenizer).toEncodeDeterministically(['a'])
    expect(lastReport(task).findings.map(({ code }) => code)).toEqual(differs ? ['tokenizer-class-differs'] : [])
    if (differs) expect(await idsOf(tokenizer)).not.toEqual(ids)
    else
      expect({ ids: await idsOf(tokenizer), size: tokenizer.vocabularySize, special: tokenizer.special }).toMatchObject(
        { ids, size, special },
      )
  })
}

describe.runIf(has.slow)('ids and special tokens are those of AutoTokenizer, or the difference is reported', () => {
  compareWithPython(LOCAL)

  describe.runIf(has.hub)('on the Hub', () => {
    compareWithPython(ON_HUB.map(([name, differs]) => [name, () => `hf://${name}`, differs]))
  })

  test('a SentencePiece folder has the special tokens of its configuration, and its class is reported', async ({
    task,
  }) => {
    const source = folderWith({
      'tokenizer.model': readFileSync(SENTENCEPIECE),
      'tokenizer_config.json': as('LlamaTokenizer', { eos_token: '</s>', pad_token: '<|pad|>' }),
    })
    const [{ ids, size, special }] = await python(ORACLE, { sources: [source], texts: ['Hello</s><|pad|>'] })
    const tokenizer = await loadTokenizer(source)
    expect([await tokenizer.encode('Hello</s><|pad|>'), tokenizer.vocabularySize, tokenizer.special]).toEqual([
      ids[0],
      size,
      special,
    ])
    await expect(tokenizer).toEncodeDeterministically(['a'])
    expect(codesOf(task)).toEqual({ 'tokenizer-class-differs': 1 })
  })

  test('each model type stands for the class that transformers gives it', async () => {
    const theirs = await python(`from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES
result = {type: name.removesuffix('Fast').removesuffix('Tokenizer') for type, name in TOKENIZER_MAPPING_NAMES.items() if name}`)
    const known = new Set(CLASS_OF_MODEL_TYPE.values())
    expect(CLASS_OF_MODEL_TYPE).toEqual(new Map(Object.entries(theirs).filter(([, name]) => known.has(name as string))))
  })
})
