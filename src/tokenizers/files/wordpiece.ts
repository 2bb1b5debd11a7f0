import { readFamily } from './classes.js'
import { define, linesOf, refusal, type Conversion, type FileOptions } from './conversion.js'
import { BERT } from './families.js'
import type { ModelFile, ModelFolder } from './folder.js'
import { placeTokens, tokensIn, withDefaults } from './special-tokens.js'

/** `vocab.txt`: one token on each line. */
export async function fromWordPiece(file: ModelFile, options: FileOptions, folder: ModelFolder): Promise<Conversion> {
  const vocab = new Map(linesOf(file).map((token, id) => [token, id]))
  const { family, config: stated, autoClass } = await readFamily(file, folder, [BERT])
  const config = withDefaults(stated, family?.tokens ?? tokensIn(vocab, BERT.tokens))
  const { added, marks } = placeTokens(vocab, config)
  const unknown = marks.unk?.content ?? BERT.tokens.unk!
  if (!vocab.has(unknown)) {
    throw refusal(
      file,
      'This is not a WordPiece vocabulary: no line is its unknown token.',
      'If its unknown token has another name, set unk_token in a tokenizer_config.json beside vocab.txt.',
      { token: unknown },
    )
  }

  const { settings } = config
  const lowercase =
    options.lowercase ?? settings.do_lower_case ?? isUncased(file, [...vocab.keys()], family !== undefined)
  const steps = BERT.build({ settings: { ...settings, do_lower_case: lowercase }, marks })
  const parts = {
    ...steps,
    model: { ...steps.model, vocab: Object.fromEntries(vocab) },
    decoder: { type: 'WordPiece', prefix: '##', cleanup: true },
  }
  return { file: define(file, parts, added), config, autoClass }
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
    { options: ['lowercase'] },
  )
}
