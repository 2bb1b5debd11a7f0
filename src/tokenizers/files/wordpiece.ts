import { placeTokens, readFamily, tokensIn, type Family } from './classes.js'
import { define, linesOf, refusal, template, type Conversion, type FileOptions } from './conversion.js'
import type { ModelFile, ModelFolder } from './folder.js'

const BERT: Family = {
  classes: ['Bert', 'DistilBert', 'Electra', 'ConvBert', 'MobileBert', 'SqueezeBert', 'LayoutLM'],
  modelTypes: ['bert', 'distilbert', 'electra', 'convbert', 'mobilebert', 'squeezebert', 'layoutlm', 'megatron-bert'],
  tokens: { unk: '[UNK]', sep: '[SEP]', pad: '[PAD]', cls: '[CLS]', mask: '[MASK]' },
}

/** `vocab.txt`: one token on each line. */
export async function fromWordPiece(file: ModelFile, options: FileOptions, folder: ModelFolder): Promise<Conversion> {
  const vocab = new Map(linesOf(file).map((token, id) => [token, id]))
  const { family, config: stated } = await readFamily(file, folder, [BERT])
  const { added, byName, config } = placeTokens(vocab, stated, family?.tokens ?? tokensIn(vocab, BERT))
  const unknown = byName.unk?.content ?? BERT.tokens.unk!
  if (!vocab.has(unknown)) {
    throw refusal(
      file,
      'This is not a WordPiece vocabulary: no line is its unknown token.',
      'If its unknown token has another name, set unk_token in a tokenizer_config.json beside vocab.txt.',
      { token: unknown },
    )
  }

  const { do_lower_case: lowercase, strip_accents: strip, tokenize_chinese_chars: chinese } = config.settings
  const parts = {
    normalizer: {
      type: 'BertNormalizer',
      clean_text: true,
      handle_chinese_chars: chinese ?? true,
      strip_accents: strip ?? null,
      lowercase: options.lowercase ?? lowercase ?? isUncased(file, [...vocab.keys()], family !== undefined),
    },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    model: {
      type: 'WordPiece',
      vocab: Object.fromEntries(vocab),
      unk_token: unknown,
      continuing_subword_prefix: '##',
      max_input_chars_per_word: 100,
    },
    post_processor: template(byName.cls, byName.sep),
    decoder: { type: 'WordPiece', prefix: '##', cleanup: true },
  }
  return { file: define(file, parts, added), config }
}

/** An uncased tokenizer makes no capitals and no accents, so its vocabulary has none. */
function isUncased(file: ModelFile, tokens: string[], hasClass: boolean): boolean {
  const words = tokens.filter((token) => !/^(\[.+\]|<.+>)$/.test(token) && token.toLowerCase() !== token.toUpperCase())
  const capitals = words.filter((word) => word !== word.toLowerCase()).length
  const cased = capitals > words.length / 100
  // Given a class, transformers lowercases unless told not to. If the vocabulary is cased, either may be meant.
  if (cased !== hasClass) return hasClass
  if (words.length > 0 && capitals === 0 && tokens.every((token) => token === token.normalize('NFD'))) return true
  throw refusal(
    file,
    cased
      ? 'The vocabulary is cased, but transformers would lowercase the text, because do_lower_case is not set.'
      : 'The vocabulary does not show whether text is lowercased and loses its accents.',
    'Give lowercase: true or false, or set do_lower_case and strip_accents in a tokenizer_config.json beside vocab.txt.',
  )
}
