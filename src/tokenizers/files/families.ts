// The steps that tokenizer classes of transformers 5.27 build. They take only the vocabulary and merges from the files.
import { byteLevel, split, template, type Mark, type Step } from './conversion.js'
import { QWEN2_PATTERN, QWEN3_5_PATTERN } from './encodings.js'
import type { NamedTokens, TokenName } from './special-tokens.js'

export interface FamilyInputs {
  /** `tokenizer_config.json`. */
  settings: Record<string, unknown>
  marks: Partial<Record<TokenName, Mark>>
  /** The file's `Precompiled` normalizer, which a class may take over. */
  charsmap?: Step
}

/** Without the key `post_processor`, the file's stays. */
export type Steps = Partial<Record<'normalizer' | 'pre_tokenizer' | 'post_processor', Step>> & { model: Step }

/** Classes that do the same. */
export interface Family {
  /** Without `Tokenizer` or `TokenizerFast`. */
  classes: string[]
  /** Where the configuration names no other. */
  tokens: NamedTokens
  build(inputs: FamilyInputs): Steps
}

const END = '<|endoftext|>'
const SPACE = '\u2581'
const NFC: Step = { type: 'NFC' }
const BPE: Step = { type: 'BPE' }
const BPE_WITH_BYTES: Step = { type: 'BPE', fuse_unk: true, byte_fallback: true }
const LLAMA_TOKENS = { bos: '<s>', eos: '</s>', unk: '<unk>' }
const ROBERTA_TOKENS = { ...LLAMA_TOKENS, sep: '</s>', pad: '<pad>', cls: '<s>', mask: '<mask>' }

const inTurn = (...pretokenizers: Step[]): Step => ({ type: 'Sequence', pretokenizers })
const metaspace = (scheme: string, splits: boolean): Step => ({
  type: 'Metaspace',
  replacement: SPACE,
  prepend_scheme: scheme,
  split: splits,
})
const bytes = ({ settings }: FamilyInputs, splits = true): Step =>
  byteLevel({ prefixSpace: settings.add_prefix_space === true, splits })

function qwen(name: string, pattern: string): Family {
  return {
    classes: [name],
    tokens: { eos: END, unk: END, pad: END },
    build: (inputs) => ({
      normalizer: NFC,
      pre_tokenizer: inTurn(split(pattern, 'Isolated'), bytes(inputs, false)),
      model: BPE,
    }),
  }
}

function wordPiece({ settings, marks }: FamilyInputs): Steps {
  return {
    normalizer: {
      type: 'BertNormalizer',
      clean_text: true,
      handle_chinese_chars: settings.tokenize_chinese_chars ?? true,
      strip_accents: settings.strip_accents ?? null,
      lowercase: settings.do_lower_case ?? true,
    },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    model: {
      type: 'WordPiece',
      unk_token: marks.unk?.content ?? '[UNK]',
      continuing_subword_prefix: '##',
      max_input_chars_per_word: 100,
    },
    post_processor: template(marks.cls, marks.sep),
  }
}

function unigram({ charsmap }: FamilyInputs, unknownId: number, scheme: string): Steps {
  return {
    normalizer: charsmap,
    pre_tokenizer: inTurn({ type: 'WhitespaceSplit' }, metaspace(scheme, true)),
    model: { type: 'Unigram', unk_id: unknownId },
  }
}

export const GPT2: Family = {
  classes: ['GPT2', 'CodeGen'],
  tokens: { bos: END, eos: END, unk: END },
  build: (inputs) => ({ pre_tokenizer: bytes(inputs), model: BPE }),
}

export const ROBERTA: Family = {
  classes: ['Roberta', 'Bart', 'Longformer', 'LED', 'Mvp'],
  tokens: ROBERTA_TOKENS,
  build: (inputs) => ({ ...GPT2.build(inputs), post_processor: template(inputs.marks.cls, inputs.marks.sep) }),
}

export const QWEN2 = qwen('Qwen2', QWEN2_PATTERN)

export const BERT: Family = {
  classes: ['Bert', 'DistilBert', 'Electra', 'ConvBert', 'MobileBert', 'SqueezeBert', 'LayoutLM', 'Lxmert'],
  tokens: { unk: '[UNK]', sep: '[SEP]', pad: '[PAD]', cls: '[CLS]', mask: '[MASK]' },
  build: wordPiece,
}

const FAMILIES: Family[] = [
  GPT2,
  ROBERTA,
  QWEN2,
  qwen('Qwen3_5', QWEN3_5_PATTERN),
  BERT,
  { classes: ['MPNet'], tokens: { ...ROBERTA_TOKENS, unk: '[UNK]' }, build: wordPiece },
  {
    classes: ['GPTNeoX'],
    tokens: { ...GPT2.tokens, pad: '<|padding|>' },
    build: (inputs) => ({ ...GPT2.build(inputs), normalizer: NFC, post_processor: undefined }),
  },
  {
    classes: ['Cohere'],
    tokens: {
      bos: '<BOS_TOKEN>',
      eos: '<|END_OF_TURN_TOKEN|>',
      unk: '<UNK>',
      sep: '<SEP>',
      pad: '<PAD>',
      cls: '<CLS>',
      mask: '<MASK_TOKEN>',
    },
    build: (inputs) => ({
      normalizer: NFC,
      pre_tokenizer: inTurn({ type: 'Digits', individual_digits: true }, bytes(inputs)),
      model: BPE,
    }),
  },
  {
    classes: ['Llama'],
    tokens: LLAMA_TOKENS,
    build: ({ settings: { add_prefix_space: space, legacy } }) => ({
      pre_tokenizer: metaspace(space === false ? 'never' : legacy ? 'always' : 'first', false),
      model: BPE_WITH_BYTES,
    }),
  },
  {
    classes: ['Gemma'],
    tokens: { bos: '<bos>', eos: '<eos>', unk: '<unk>', pad: '<pad>', mask: '<mask>' },
    build: ({ marks }) => ({
      normalizer: { type: 'Replace', pattern: { String: ' ' }, content: SPACE },
      pre_tokenizer: { type: 'Split', pattern: { String: ' ' }, behavior: 'MergedWithPrevious', invert: false },
      model: { ...BPE_WITH_BYTES, unk_token: marks.unk?.content },
    }),
  },
  {
    classes: ['T5'],
    tokens: { eos: '</s>', unk: '<unk>', pad: '<pad>' },
    build: (inputs) => ({ ...unigram(inputs, 2, 'always'), post_processor: template(undefined, inputs.marks.eos) }),
  },
  {
    classes: ['XLMRoberta'],
    tokens: ROBERTA_TOKENS,
    build: (inputs) => ({
      ...unigram(inputs, 3, inputs.settings.add_prefix_space === false ? 'never' : 'always'),
      post_processor: template(inputs.marks.bos, inputs.marks.eos),
    }),
  },
]

export function familyOf(name: string | undefined): Family | undefined {
  return FAMILIES.find(({ classes }) => classes.includes(name!))
}
