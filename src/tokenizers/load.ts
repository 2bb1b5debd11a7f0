import { InputError, UsageError } from '../core/errors.js'
import { checkOptions, either, is, listOf, oneOf, wholeFrom, type Rules } from '../core/options.js'
import { kindOf } from '../core/values.js'
import { toPath } from '../sources/paths.js'
import { isEncoderDecoder, type EncoderDecoder } from './engines/foreign.js'
import { referenceEngine } from './engines/reference.js'
import { NO_CONFIG, readConfig } from './files/config.js'
import { openFolder } from './files/folder.js'
import { addedTokensOf, readTokenizerJson } from './files/tokenizer-json.js'
import { chosenIds, declaredIds, type SpecialTokens } from './special.js'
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

/** A `tokenizer.json`, a model folder, `hf://owner/name@revision`, or an object that encodes and decodes. */
export type TokenizerSource = string | URL | EncoderDecoder

export interface TokenizerOptions extends SpecialTokens {
  /** Special tokens to add after the vocabulary, in this order. One that exists keeps its id. */
  addTokens?: readonly string[]
  /** `reference` insists on Hugging Face's Rust engine for a tokenizer file. */
  engine?: 'auto' | 'reference'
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
  engine: oneOf('auto', 'reference'),
  name: is.string,
  vocabularySize: wholeFrom(1),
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
  return createTokenizer({ ...parts, name, vocabularySize, special: { ...parts.special, ...chosen } })
}

function fromObject(source: EncoderDecoder, { addTokens, engine }: TokenizerOptions): TokenizerParts {
  const parts = isLoaded(source) ? partsOf(source) : foreignParts(source)
  if (addTokens?.length || (engine === 'reference' && parts.engine.kind !== 'reference')) {
    throw new UsageError(
      `loadTokenizer: ${addTokens?.length ? 'addTokens' : "engine: 'reference'"} needs the tokenizer's file, not an object.`,
    )
  }
  return parts
}

async function fromFiles(source: string, { addTokens = [] }: TokenizerOptions): Promise<TokenizerParts> {
  const folder = await openFolder(source)
  const name = folder.named ?? 'tokenizer.json'
  const found = await folder.read(name)
  if (!found) {
    throw new InputError(`No ${name} was found here.`, {
      location: { file: folder.source },
      fix: 'Check the name. In Python, AutoTokenizer.from_pretrained(...).save_pretrained(folder) writes a tokenizer.json.',
    })
  }
  const file = readTokenizerJson(found)
  // A file of another name may share its folder with the configuration of some other tokenizer.
  const config = name === 'tokenizer.json' ? await readConfig(folder) : NO_CONFIG

  const inFile = new Set(addedTokensOf(file.definition).map(({ content }) => content))
  const engine = await referenceEngine(file, [
    ...config.addedTokens.filter(({ content }) => !inFile.has(content)),
    ...addTokens.map((content) => ({ content, special: true })),
  ])
  const { model, padding } = file.definition
  const ownTokens: SpecialTokens = { unk: model.unk_token ?? model.unk_id ?? undefined, pad: padding?.pad_id }
  return {
    engine,
    files: { folder, file, config, read: [found] },
    name: folder.label,
    vocabularySize: engine.vocabulary!.size,
    special: declaredIds(engine, [config.named, ownTokens, config.numbered]),
    idToToken: (id) => engine.vocabulary!.tokens.get(id),
  }
}
