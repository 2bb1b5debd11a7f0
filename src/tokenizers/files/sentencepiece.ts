import { autoClassOf } from './auto-class.js'
import { normalizersFor } from './charsmap.js'
import { readConfig, type ModelConfig } from './config.js'
import {
  define,
  literal,
  refusal,
  replace,
  split,
  template,
  USE_JSON,
  type Conversion,
  type Step,
} from './conversion.js'
import type { ModelFile, ModelFolder } from './folder.js'
import { mergesFromRanks } from './merges.js'
import { readSentencePieceModel, type Piece, type SentencePieceModel } from './sentencepiece-model.js'
import { specialTokensOf } from './special-tokens.js'
import type { Definition } from './tokenizer-json.js'

const SPACE = '\u2581'
/** Starts the name of a hidden piece. No text has a space by the time that it reaches the model. */
const HIDDEN = ' '

export async function fromSentencePiece(
  file: ModelFile,
  addTokens: readonly string[],
  folder: ModelFolder,
): Promise<Conversion> {
  const model = readSentencePieceModel(file)
  refuseUnsupported(file, model)
  const stated = await readConfig(folder)
  const config = { ...stated, numbered: {}, addedTokens: folder.named ? [] : fittingTokens(file, model, stated) }

  // The engine would find the text of any piece, but SentencePiece never finds these. `addTokens` asks that it does,
  // and so does a folder's configuration.
  const found = [
    ...addTokens,
    ...(folder.named ? [] : [...stated.addedTokens, ...specialTokensOf(stated)].map(({ content }) => content)),
  ]
  const reserved = model.pieces.filter(({ type }) => type === 'control' || type === 'unknown')
  const hidden = new Map(reserved.filter(({ text }) => !found.includes(text)).map(({ id, text }) => [id, text]))
  const pieces = model.pieces.map((piece) => (hidden.has(piece.id) ? { ...piece, text: HIDDEN + piece.text } : piece))

  function mark(role: 'bos' | 'eos'): { content: string; id: number } | undefined {
    if (config.settings[`add_${role}_token`] !== true) return undefined
    const known = [...model.pieces.map(({ text, id }) => ({ content: text, id })), ...config.addedTokens]
    return known.find(({ content }) => content === config.named[role]) ?? known[model.special[role] ?? -1]
  }
  const parts = {
    normalizer: { type: 'Sequence', normalizers: normalizers(file, model) },
    ...(model.type === 'bpe' ? bpe(model, pieces) : unigram(model, pieces)),
    post_processor: template(mark('bos'), mark('eos')),
    decoder: { type: 'Sequence', decoders: decoders(model) },
  }
  const autoClass = folder.named ? undefined : await autoClassOf(folder, stated, false)
  return { file: define(file, parts), config, autoClass, special: model.special, hidden }
}

function unsupported(file: ModelFile, feature: string, token?: string): Error {
  return refusal(
    file,
    `This SentencePiece model has ${feature}, which we cannot reproduce.`,
    'Give an { encode, decode } object that runs it.',
    { token },
  )
}

function refuseUnsupported(file: ModelFile, model: SentencePieceModel): void {
  if (model.type !== 'bpe' && model.type !== 'unigram') throw unsupported(file, `the model_type ${model.type}`)
  if (model.whitespaceAsSuffix) throw unsupported(file, 'treat_whitespace_as_suffix')
  if (!model.escapeWhitespaces) throw unsupported(file, 'escape_whitespaces turned off')
  if (model.denormalizes) throw unsupported(file, 'denormalization rules')
  if (model.pieces.some(({ type }) => type === 'unused')) throw unsupported(file, 'unused pieces')
}

/** The added tokens of a configuration. It must not number them, or the pieces, in another way. */
function fittingTokens(
  file: ModelFile,
  { pieces }: SentencePieceModel,
  { addedTokens }: ModelConfig,
): ModelConfig['addedTokens'] {
  const beyond = addedTokens.filter(({ id }) => id >= pieces.length)
  const misfit =
    addedTokens.find(({ id, content }) => id < pieces.length && pieces[id]?.text !== content) ??
    beyond.find(({ id }, i) => id !== pieces.length + i)
  if (!misfit) return addedTokens
  throw refusal(
    file,
    `The configuration beside it gives a token the id ${misfit.id}, which does not fit this model's ids.`,
    `${USE_JSON} For the ids of SentencePiece itself, name this file and not its folder.`,
    { token: misfit.content },
  )
}

function normalizers(file: ModelFile, model: SentencePieceModel): Step[] {
  const { charsmap, addDummyPrefix, removeExtraWhitespaces } = model
  const steps: Step[] = addDummyPrefix ? [{ type: 'Prepend', prepend: ' ' }] : []
  if (charsmap) {
    const mapping = normalizersFor(charsmap.bytes, charsmap.rules)
    if (!mapping || charsmap.rules.has(' ')) throw unsupported(file, 'normalization rules of its own')
    // SentencePiece keeps these from the rules, and the engine cannot.
    const changed = model.pieces.find(
      ({ type, text }) =>
        type === 'user' && Array.from(text).some((character) => character !== SPACE && charsmap.rules.has(character)),
    )
    if (changed) throw unsupported(file, 'a user-defined piece that its normalizer changes', changed.text)
    steps.push(...mapping)
  }
  if (removeExtraWhitespaces) {
    steps.push(replace(' {2,}', ' '), replace(`(?<![ ${SPACE}])[ ${SPACE}]+\\z`, ''))
    if (!addDummyPrefix) steps.push(replace('\\A ', ''))
  }
  return [...steps, replace(' ', SPACE)]
}

type ModelParts = { pre_tokenizer?: Step; model: Step & Definition['model'] }

/** Keeps the text `<0x41>` from being taken for the piece of that byte. */
const BREAK_BYTE_NAMES = split('<(?=0x[0-9A-F]{2}>)', 'MergedWithPrevious')

function bpe({ byteFallback, special }: SentencePieceModel, pieces: Piece[]): ModelParts {
  const whole = pieces
    .filter(({ type }) => type === 'user')
    .map(({ text }) => text)
    .sort((a, b) => b.length - a.length)
  const ranks = new Map(pieces.filter(({ type }) => type === 'normal').map(({ text, score }) => [text, -score]))
  const isolate = [split(whole.map(literal).join('|'), 'Isolated'), ...(byteFallback ? [BREAK_BYTE_NAMES] : [])]
  return {
    pre_tokenizer: whole.length > 0 ? { type: 'Sequence', pretokenizers: isolate } : undefined,
    model: {
      type: 'BPE',
      vocab: Object.fromEntries(pieces.map(({ text, id }) => [text, id])),
      merges: mergesFromRanks(ranks),
      unk_token: pieces[special.unk!]!.text,
      fuse_unk: true,
      byte_fallback: byteFallback,
      ignore_merges: whole.length > 0,
    },
  }
}

function unigram({ byteFallback, special }: SentencePieceModel, pieces: Piece[]): ModelParts {
  // SentencePiece scores a user-defined piece by its length, above any other way to spell it.
  const scoreOf = ({ type, text, score }: Piece): number =>
    type === 'user' ? (Buffer.byteLength(text) - 1) / 10 : score
  return {
    pre_tokenizer: byteFallback ? BREAK_BYTE_NAMES : undefined,
    model: {
      type: 'Unigram',
      vocab: pieces.map((piece): [string, number] => [piece.text, scoreOf(piece)]),
      unk_id: special.unk,
      byte_fallback: byteFallback,
    },
  }
}

function decoders(model: SentencePieceModel): Step[] {
  const leading = model.removeExtraWhitespaces ? `${SPACE}+` : model.addDummyPrefix ? SPACE : undefined
  return [
    replace(`\\A${literal(HIDDEN + model.pieces[model.special.unk!]!.text)}\\z`, HIDDEN),
    replace(`\\A${HIDDEN}[\\s\\S]+`, ''),
    replace(`\\A${HIDDEN}\\z`, model.unknownSurface),
    ...(model.byteFallback ? [{ type: 'ByteFallback' }] : []),
    { type: 'Fuse' },
    ...(leading ? [replace(`\\A${leading}`, '')] : []),
    replace(SPACE, ' '),
  ]
}
