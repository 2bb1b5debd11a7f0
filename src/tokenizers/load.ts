import { UsageError } from '../core/errors.js'
import { checkOptions, either, is, listOf, oneOf, rule, wholeFrom, type Rules } from '../core/options.js'
import { isRecord, kindOf } from '../core/values.js'
import { toPath } from '../io/paths.js'
import { isEncoderDecoder, type EncoderDecoder } from './engines/foreign.js'
import { refuseOtherOptions, type FileOptions } from './files/conversion.js'
import { ENCODING_NAMES } from './files/encodings.js'
import { openFolder } from './files/folder.js'
import { readTokenizerFiles } from './files/formats.js'
import { chosenIds, declaredIds, type SpecialTokens } from './special.js'
import { startEngine } from './start.js'
import { findTemplate } from './templates.js'
import {
  createTokenizer,
  explainFailure,
  foreignParts,
  isLoaded,
  partsOf,
  type LoadedTokenizer,
  type Tokenizer,
  type TokenizerParts,
} from './tokenizer.js'

/** A tokenizer's file, a model folder, `hf://owner/name@revision`, or an object that encodes and decodes. */
export type TokenizerSource = string | URL | EncoderDecoder

export interface TokenizerOptions extends SpecialTokens, FileOptions {
  /** Special tokens to add after the vocabulary, in this order. One that exists keeps its id. */
  addTokens?: readonly string[]
  /** In place of its own: Jinja source, the path of a `.jinja` file, or the name of one of its templates. */
  chatTemplate?: string
  /** `reference` insists on Hugging Face's Rust engine for a tokenizer file, also for whole corpora. */
  engine?: 'auto' | 'reference'
  /** How many worker threads the fast engine may use. By default, as many as pay. */
  workers?: number
  /** For messages and leaderboards. */
  name?: string
  /** For an `{ encode, decode }` object, which cannot tell us. */
  vocabularySize?: number
}

const token = either(is.string, wholeFrom(0))

export const TOKENIZER_RULES: Rules<TokenizerOptions> = {
  bos: token,
  eos: token,
  pad: token,
  unk: token,
  addTokens: listOf('an array of strings that are not empty', is.string),
  chatTemplate: is.string,
  engine: oneOf('auto', 'reference'),
  workers: wholeFrom(0),
  name: is.string,
  vocabularySize: wholeFrom(1),
  lowercase: is.boolean,
  encoding: oneOf(...ENCODING_NAMES),
  pattern: is.string,
  specialTokens: rule(
    'an object that gives each token its id',
    (value) =>
      isRecord(value) &&
      !(value instanceof Map) &&
      Object.entries(value).every(([text, id]) => text !== '' && wholeFrom(0).accepts(id)),
  ),
}

export function isTokenizerSource(value: unknown): value is TokenizerSource {
  return is.string.accepts(value) || value instanceof URL || isEncoderDecoder(value)
}

export function loadTokenizer(source: TokenizerSource, options: TokenizerOptions = {}): Promise<Tokenizer> {
  return load(source, options)
}

export async function load(source: TokenizerSource, options: TokenizerOptions): Promise<LoadedTokenizer> {
  checkOptions('loadTokenizer', options, TOKENIZER_RULES)
  if (!isTokenizerSource(source)) {
    throw new UsageError(
      `loadTokenizer: the source must be a path, an hf:// address or an object with encode and decode, but is ${source === '' ? 'empty' : kindOf(source)}.`,
    )
  }
  const parts = isEncoderDecoder(source) ? fromObject(source, options) : await fromFiles(toPath(source), options)
  const { name = parts.name, vocabularySize = parts.vocabularySize } = options
  if (parts.engine.vocabulary && vocabularySize !== parts.vocabularySize) {
    throw new UsageError(
      `loadTokenizer: vocabularySize is ${vocabularySize}, but ${name} has ${parts.vocabularySize} ids. The option is for objects that cannot tell.`,
    )
  }
  const chosen = await chosenIds(parts.engine, options).catch((error: unknown) =>
    Promise.reject(explainFailure(name, error)),
  )
  const chatTemplate =
    options.chatTemplate === undefined ? parts.chatTemplate : await findTemplate(parts, options.chatTemplate)
  const engine = options.engine === 'reference' ? { ...parts.engine, fast: undefined } : parts.engine
  const { workers = parts.workers } = options
  return createTokenizer({
    ...parts,
    engine,
    workers,
    name,
    vocabularySize,
    chatTemplate,
    special: { ...parts.special, ...chosen },
  })
}

function fromObject(source: EncoderDecoder, options: TokenizerOptions): TokenizerParts {
  const { addTokens, engine } = options
  refuseOtherOptions(options, 'an object')
  const parts = isLoaded(source) ? partsOf(source) : foreignParts(source)
  if (addTokens?.length || (engine === 'reference' && parts.engine.kind !== 'reference')) {
    throw new UsageError(
      `loadTokenizer: ${addTokens?.length ? 'addTokens' : "engine: 'reference'"} needs the tokenizer's file, not an object.`,
    )
  }
  return parts
}

async function fromFiles(source: string, options: TokenizerOptions): Promise<TokenizerParts> {
  const { special, ...files } = await readTokenizerFiles(await openFolder(source), options)
  const started = await startEngine({ ...files, options }, options.engine !== 'reference')
  const { folder, file, config } = files
  const { model, padding } = file.definition
  const ownTokens: SpecialTokens = special ?? {
    unk: model.unk_token ?? model.unk_id ?? undefined,
    pad: padding?.pad_id,
  }
  return {
    ...started,
    name: folder.label,
    special: declaredIds(started.engine, [config.named, ownTokens, config.numbered]),
  }
}
