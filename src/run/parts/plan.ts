// A recipe as JSON, which is what threads and nodes get, and what the cache is keyed by.
import type { RunContext } from '../../core/context.js'
import type { Feed } from '../../core/feed.js'
import { feedOf } from '../../core/handle.js'
import { recipeOf, type Recipe } from '../../core/recipe.js'
import { hasMethod, isRecord } from '../../core/values.js'
import type { RowFiles } from '../../io/source.js'
import { isEncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { isTemplatePath } from '../../tokenizers/templates.js'
import { isLoaded, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { CONSTANTS, STEPS } from './steps.js'

export type Plain =
  | string
  | number
  | boolean
  | null
  | ['undefined']
  | ['number', string]
  | ['list', Plain[]]
  | ['record', Record<string, Plain>]
  | ['step' | 'feed', string, Plain[]]
  | ['constant', string]
  | ['tokenizer', number]
  | ['files']

/** With what its plain form refers to. */
export interface Plan {
  plain: Plain
  source: RowFiles | undefined
  /** By their numbers in `plain`. */
  tokenizers: Map<number, LoadedTokenizer>
  /** The paths of the chat templates that it names. */
  templates: Set<string>
  secondsPerMb: number
  once: ((context: RunContext) => void)[]
}

/** Something exists only in this thread. The message completes "The executor …". */
export class StaysHere extends Error {}

const NO_FILES = "it is not read from files, and the nodes read only files. Give a path, as in dataset('path')"
const NAMES = new Map<unknown, string>(Object.entries(CONSTANTS).map(([name, value]) => [value, name]))
const numbers = new WeakMap<LoadedTokenizer, number>()
let lastNumber = 0

export function planOf(value: unknown): Plan {
  const plan: Plan = {
    plain: null,
    source: undefined,
    tokenizers: new Map(),
    templates: new Set(),
    secondsPerMb: 0,
    once: [],
  }

  function ofRecipe(kind: 'step' | 'feed', { step, args, secondsPerMb = 0, once }: Recipe): Plain {
    plan.secondsPerMb += secondsPerMb
    if (once) plan.once.push(once)
    return [kind, step, args.map((each) => plainOf(each, step))]
  }

  function ofFeed(feed: Feed<unknown>): Plain {
    const recipe = recipeOf(feed) ?? NO_FILES
    if (typeof recipe === 'string') throw new StaysHere(`cannot read ${feed.description}: ${recipe}`)
    return ofRecipe('feed', recipe)
  }

  function ofTokenizer(tokenizer: object): Plain {
    if (!isLoaded(tokenizer) || !partsOf(tokenizer).files || !partsOf(tokenizer).engine.deterministic) {
      const name = isLoaded(tokenizer) ? ` ${tokenizer.name}` : ''
      const why =
        isLoaded(tokenizer) && partsOf(tokenizer).files
          ? 'its ids are drawn at random. Take its dropout out'
          : 'it is an object, whose functions exist only in this process. Give its file to loadTokenizer'
      throw new StaysHere(`cannot run the tokenizer${name}: ${why}`)
    }
    if (!numbers.has(tokenizer)) numbers.set(tokenizer, ++lastNumber)
    plan.tokenizers.set(numbers.get(tokenizer)!, tokenizer)
    return ['tokenizer', numbers.get(tokenizer)!]
  }

  /** `name` is what it is called in a message. */
  function plainOf(given: unknown, name: string): Plain {
    if (given === undefined) return ['undefined']
    if (typeof given === 'number') return Number.isFinite(given) ? given : ['number', String(given)]
    if (name === 'template' && typeof given === 'string' && isTemplatePath(given)) plan.templates.add(given)
    if (given === null || typeof given === 'string' || typeof given === 'boolean') return given
    if (NAMES.has(given)) return ['constant', NAMES.get(given)!]
    const feed = feedOf(given)
    if (feed) return ['step', 'createHandle', [ofFeed(feed)]]
    if (isEncoderDecoder(given)) return ofTokenizer(given)
    if (['subject', 'on'].includes(name)) throw new StaysHere(`cannot read these rows: ${NO_FILES}`)
    if (Array.isArray(given)) return ['list', given.map((each) => plainOf(each, name))]
    if (isRecord(given)) {
      if (given.isRowFiles === true) return ofFiles(given as unknown as RowFiles)
      if (hasMethod(given, 'fingerprint')) return ofFeed(given as unknown as Feed<unknown>)
      if (isRecord(given.recipe) && name !== 'variables') return ofRecipe('step', given.recipe as unknown as Recipe)
      const prototype: unknown = Object.getPrototypeOf(given)
      if ((!prototype || !Object.getPrototypeOf(prototype)) && Object.getOwnPropertySymbols(given).length === 0)
        return [
          'record',
          Object.fromEntries(
            Object.entries(given).map(([key, each]) => [key, plainOf(each, name === 'variables' ? name : key)]),
          ),
        ]
    }
    throw new StaysHere(`cannot take this ${name}: it exists only in this process. Give plain data`)
  }

  function ofFiles(files: RowFiles): Plain {
    if ((plan.source ??= files) !== files) throw new StaysHere('cannot read two sources at once')
    return ['files']
  }

  plan.plain =
    isRecord(value) && 'step' in value ? ofRecipe('step', value as unknown as Recipe) : plainOf(value, 'data')
  return plan
}

/** Gives a function that makes what plans stand for. What several have in common is made once, so that they share it. */
export function createMaker(tokenizers: ReadonlyMap<number, LoadedTokenizer>): (plain: Plain) => unknown {
  const made = new Map<string, unknown>()
  function make(plain: Plain): unknown {
    if (!Array.isArray(plain)) return plain
    switch (plain[0]) {
      case 'undefined':
        return undefined
      case 'number':
        return Number(plain[1])
      case 'list':
        return plain[1].map(make)
      case 'record':
        return Object.fromEntries(Object.entries(plain[1]).map(([key, each]) => [key, make(each)]))
      case 'constant':
        return CONSTANTS[plain[1] as keyof typeof CONSTANTS]
      case 'tokenizer':
        return tokenizers.get(plain[1])
      case 'files':
        return 'a part'
      default: {
        const key = JSON.stringify(plain)
        const step = STEPS[plain[1] as keyof typeof STEPS] as (...args: unknown[]) => unknown
        if (!made.has(key)) made.set(key, step(...plain[2].map(make)))
        return plain[0] === 'feed' ? (feedOf(made.get(key)) ?? made.get(key)) : made.get(key)
      }
    }
  }
  return make
}
