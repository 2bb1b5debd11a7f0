import { dependOn } from '../core/dependencies.js'
import { InputError, UsageError } from '../core/errors.js'
import type { Location } from '../core/location.js'
import { figure } from '../core/numbers.js'
import { checkOptions, is } from '../core/options.js'
import { hasMethod, isRecord, kindOf } from '../core/values.js'
import { toPath } from '../io/paths.js'
import { EngineError, type Engine } from './engines/engine.js'
import { foreignEngine, isEncoderDecoder, type EncoderDecoder } from './engines/foreign.js'
import { namedTemplates } from './files/chat-templates.js'
import type { Conversion } from './files/conversion.js'
import type { ModelFile, ModelFolder } from './files/folder.js'
import type { Gguf } from './files/gguf/index.js'
import type { Definition } from './files/tokenizer-json.js'
import { declaredIds, ROLES, type SpecialIds, type SpecialTokens } from './special.js'
import type { TemplateSource } from './templates.js'

export interface Tokenizer {
  readonly name: string
  /** The greatest id plus one. Undefined only for an `{ encode, decode }` object that does not state it. */
  readonly vocabularySize: number | undefined
  /** The ids of the special tokens that are known. None is guessed. */
  readonly special: Readonly<SpecialIds>
  idToToken(id: number): string | undefined
  /** Never truncates or pads, whatever the tokenizer's file says. */
  encode(text: string, options?: { addSpecialTokens?: boolean }): Promise<number[]>
  decode(ids: ArrayLike<number | bigint>, options?: { skipSpecialTokens?: boolean }): Promise<string>
}

export interface TokenizerParts extends Pick<Tokenizer, 'name' | 'vocabularySize' | 'special' | 'idToToken'> {
  engine: Engine
  /** The `workers` option. */
  workers?: number
  /** Undefined for a tokenizer that was given as an object. */
  files?: TokenizerFiles
  /** In place of files, for one that runs in Python. */
  described?: SourceFacts
  /** The chat templates, by name, of a tokenizer that was given as an object. */
  templates?: ReadonlyMap<string, string>
  /** The `chatTemplate` option, which replaces its own. */
  chatTemplate?: TemplateSource
}

export interface TokenizerFiles extends Omit<Conversion, 'special'> {
  folder: ModelFolder
  /** The vocabulary's files, as they were read. */
  read: ModelFile[]
  /** Those of `loadTokenizer`, with which another machine can load the same. */
  options: { addTokens?: readonly string[] }
}

/** What is known of a tokenizer besides what it does. */
export interface SourceFacts {
  /** How its tokens are written and, if it says, its steps. */
  definition?: Definition
  /** As in a `tokenizer_config.json`. */
  settings?: Record<string, unknown>
  /** Where the files of its model are. */
  folder?: ModelFolder
  gguf?: Gguf
  /** No text encodes to a special token. */
  hidesSpecial?: boolean
  /** The ids that its own code gives a conversation, up to the answer. Text is why it refuses one. */
  prompt?: (conversation: object) => Promise<number[] | string>
}

export function sourceOf({ files, described = {} }: Pick<TokenizerParts, 'files' | 'described'>): SourceFacts {
  if (!files) return described
  const { file, config, folder, gguf, hidden } = files
  const hidesSpecial = Boolean(hidden?.size) || config.settings.split_special_tokens === true
  return { definition: file.definition, settings: config.settings, folder, gguf, hidesSpecial }
}

export function definitionOf(tokenizer: LoadedTokenizer): Definition | undefined {
  return sourceOf(partsOf(tokenizer)).definition
}

// Registered, because Vitest may load this package twice: once through Vite and once through Node.
const PARTS = Symbol.for('vitest-llm-data.tokenizer')

/** A tokenizer of ours, which has more inside than users see. */
export interface LoadedTokenizer extends Tokenizer {
  readonly [PARTS]: TokenizerParts
}

export function partsOf(tokenizer: LoadedTokenizer): TokenizerParts {
  return tokenizer[PARTS]
}

export function isLoaded(value: unknown): value is LoadedTokenizer {
  return isRecord(value) && Object.hasOwn(value, PARTS)
}

export function createTokenizer(parts: TokenizerParts): LoadedTokenizer {
  const { name, vocabularySize, special, engine } = parts
  const fail = (error: unknown): Promise<never> => Promise.reject(explainFailure(name, error))
  const tokenizer: Tokenizer = {
    name,
    vocabularySize,
    special: Object.freeze({ ...special }),
    idToToken: (id) => parts.idToToken(id),
    async encode(text, options = {}) {
      if (typeof text !== 'string') throw new UsageError(`encode: the text must be a string, but is ${kindOf(text)}.`)
      checkOptions('encode', options, { addSpecialTokens: is.boolean })
      dependOnFiles(parts)
      return Array.from((await engine.encode([text], options).catch(fail)).ids[0]!)
    },
    async decode(ids, options = {}) {
      if (!Array.isArray(ids) && !ArrayBuffer.isView(ids))
        throw new UsageError(`decode: the ids must be an array, but are ${kindOf(ids)}.`)
      checkOptions('decode', options, { skipSpecialTokens: is.boolean })
      const list = Array.from(ids, (id) => (typeof id === 'bigint' ? Number(id) : id))
      // The reference engine would drop or wrap such an id in silence.
      const position = list.findIndex((id) => !hasId(parts, id))
      if (position !== -1) {
        const size = vocabularySize === undefined ? '' : `, whose ids end at ${figure(vocabularySize - 1)}`
        throw new UsageError(
          `decode: the id at position ${position}, ${list[position]}, is not in the vocabulary of ${name}${size}.`,
        )
      }
      dependOnFiles(parts)
      return engine.decode(list, options.skipSpecialTokens ?? false).catch(fail)
    },
  }
  // Not enumerable, so that a copy such as { ...tokenizer, encode } is judged by its own functions.
  return Object.freeze(Object.defineProperty(tokenizer, PARTS, { value: parts })) as LoadedTokenizer
}

/** Without isolation, a module that loads a tokenizer runs once for all the test files that import it. */
function dependOnFiles({ files, chatTemplate }: TokenizerParts): void {
  for (const path of files?.folder.sought ?? []) dependOn(path)
  if (chatTemplate?.file) dependOn(toPath(chatTemplate.file))
}

export function hasId({ engine, vocabularySize = Infinity }: TokenizerParts, id: number): boolean {
  return engine.vocabulary?.tokens.has(id) ?? (Number.isInteger(id) && id >= 0 && id < vocabularySize)
}

/** An engine's failure as the user should see it. Any other error stays as it is. */
export function explainFailure(tokenizer: string, error: unknown, location?: Location): unknown {
  if (!(error instanceof EngineError)) return error
  const { detail, fix, cause } = error.facts
  return new InputError(`The tokenizer ${tokenizer} failed on this input. ${error.message}`, {
    location,
    evidence: detail,
    fix,
    cause,
  })
}

/** What the user's own object says about itself, in our names or in those of transformers.js. */
export function foreignParts(source: EncoderDecoder): TokenizerParts {
  const engine = foreignEngine(source)
  const own = source as unknown as Partial<Tokenizer> & Record<string, unknown>
  const byId: SpecialTokens = Object.fromEntries(ROLES.map((role) => [role, own[`${role}_token_id`]]))
  return {
    engine,
    name: engine.kind === 'custom' && typeof own.name === 'string' && own.name ? own.name : engine.kind,
    vocabularySize:
      engine.vocabulary?.size ?? (typeof own.vocabularySize === 'number' ? own.vocabularySize : undefined),
    special: declaredIds(engine, [isRecord(own.special) ? own.special : {}, byId]),
    templates: namedTemplates(own.chat_template),
    idToToken: (id) =>
      hasMethod(source, 'idToToken') ? (own.idToToken!(id) ?? undefined) : engine.vocabulary?.tokens.get(id),
  }
}

export function optionalTokenizer(caller: string, { tokenizer }: { tokenizer?: unknown }): LoadedTokenizer | undefined {
  return tokenizer === undefined ? undefined : asTokenizer(caller, tokenizer)
}

/** Checks a matcher's subject or a function's argument. */
export function asTokenizer(caller: string, value: unknown): LoadedTokenizer {
  if (isLoaded(value)) {
    dependOnFiles(partsOf(value))
    return value
  }
  if (isEncoderDecoder(value)) return createTokenizer(foreignParts(value))
  throw new UsageError(`${caller}: expected a tokenizer from \`await loadTokenizer(...)\`, but got ${kindOf(value)}.`)
}
