import { stringsIn } from '../../checks/common/compared-part.js'
import { createContext } from '../../core/context.js'
import { readForCheck } from '../../core/feed.js'
import { feedOf, type Handle } from '../../core/handle.js'
import { figure, plural } from '../../core/numbers.js'
import type { CommonOptions } from '../../core/policy.js'
import { listSome } from '../../core/quote.js'
import { sidesOf, type AnyExample, type PromptFormat } from '../../formats/example.js'
import { tokenize } from '../../formats/tokenize.js'
import type { Invocation } from '../../run/check.js'
import { chatSuite } from '../../suites/chat.js'
import { datasetSuite } from '../../suites/dataset.js'
import { loaderSuite } from '../../suites/loader.js'
import { preferenceSuite } from '../../suites/preference.js'
import { pretrainingSuite } from '../../suites/pretraining.js'
import { promptSetSuite } from '../../suites/prompt-set.js'
import { retrievalQaSuite } from '../../suites/retrieval-qa.js'
import { createSuite, type Suite } from '../../suites/suite.js'
import { releaseSuite } from '../../suites/tokenizer-release.js'
import { tripletsSuite } from '../../suites/triplets.js'
import { contextLengthOf } from '../../tokenizers/context-length.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Flags } from '../arguments.js'
import { commented, evaluate, type Code, type TestFile } from '../code.js'
import type { DataSet } from '../identify.js'
import type { Survey } from '../survey.js'

export interface Job {
  flags: Flags
  survey: Survey
  file: TestFile
  /** How many rows of each set are read. */
  rows: number
  /** Of `init`, which sets limits from what it measures. `check` leaves those out, as today's data cannot miss them. */
  writesTest: boolean
  /** Adds what holds for rows of any kind. */
  contract: (job: Job, sample: Sample<unknown>, tokenizer?: Job['tokenizer']) => Promise<void>
  /** Of `check`: the sets that this one must not hold. */
  heldOut?: (set: DataSet, flags: Flags) => Promise<Code | undefined>
  tokenizer?: { loaded: LoadedTokenizer; code: Code; hasTemplate: boolean }
}

/** The part of a set that is read. `check` counts only as many rows as it takes to find text. */
export interface Sample<T> {
  set: DataSet
  title: string
  /** The variable that holds the whole set in the test. */
  code: Code
  handle: Handle<T>
  count: number
  isWhole: boolean
  hasText: boolean
  /** Where its own preset checks its text, repeats and leaks: its rows, cut down to what makes two of them one. */
  examples?: Handle<unknown>
}

/** For a format that needs a length limit, where none is meant. */
export const UNCUT = 2 ** 24

/** How far a figure may get worse before its test fails. */
export const HEADROOM = 0.1

export function titleOf({ paths, split }: DataSet): string {
  return listSome(paths, 2) + (split === undefined ? '' : ` (${split})`)
}

export function sourceOf({ paths }: DataSet): string | string[] {
  return paths.length === 1 ? paths[0]! : paths
}

/** Declares the set in the test, and counts its first rows. If not even one can be read, no test would be of use. */
export async function openSet<T, Options extends object>(
  { survey, file, rows, writesTest }: Job,
  set: DataSet,
  words: { heading: string; noun: string; variable: string },
  reader: (source: string | string[], options: Options) => Handle<T>,
  options: Options,
): Promise<Sample<T>> {
  const all = reader(sourceOf(set), options)
  survey.begin(words.heading, titleOf(set), set)
  let [count, hasText] = [0, false]
  if (writesTest) for await (const _ of readForCheck(feedOf(all.take(1))!, words.noun, createContext())) break
  const ended = await survey.attempt(async (context) => {
    for await (const chunk of feedOf(all.take(rows + 1))!.read(context)) {
      count += chunk.length
      hasText ||= chunk.some(({ value }) => stringsIn(value).length > 0)
      if (hasText && !writesTest && rows === Infinity) break
    }
    return true
  })
  const isWhole = ended ? count <= rows : !writesTest && rows === Infinity
  count = Math.min(count, rows)
  survey.partial ||= !isWhole
  if (writesTest) survey.say(`Read ${isWhole ? 'all of it:' : 'the first'} ${plural(count, words.noun)}.`)
  const handle = isWhole ? all : all.take(writesTest ? count : rows)
  const code = file.declare(words.variable, file.call(reader.name, sourceOf(set), options), handle)
  return { set, title: titleOf(set), code, handle, count, isWhole, hasText: hasText || (!ended && !writesTest) }
}

const SUITES = {
  describeChatData: chatSuite,
  describeDataset: datasetSuite,
  describeLoader: loaderSuite,
  describePreferenceData: preferenceSuite,
  describePretraining: pretrainingSuite,
  describePromptSet: promptSetSuite,
  describeRetrievalQa: retrievalQaSuite,
  describeTokenizerRelease: releaseSuite,
  describeTriplets: tripletsSuite,
}

/** Writes a preset into the test, and hands its suite on for the rows that are read. */
export async function addPreset(
  { survey, file }: Job,
  name: keyof typeof SUITES,
  title: string,
  options: object,
): Promise<void> {
  file.preset(name, title, options)
  const surveyed = evaluate(options) as PresetOptions
  const isLoaderLeftOut = (options as PresetOptions).loader !== undefined && surveyed.loader === undefined
  await survey.run(SUITES[name]((isLoaderLeftOut ? withoutLoader(surveyed) : surveyed) as never))
}

/** One matcher, as a suite. */
export function suiteOf(
  key: string,
  title: string,
  calls: (options: CommonOptions) => Invocation | Invocation[],
): Suite {
  return createSuite<Record<string, object>>(
    {},
    { preset: key, name: title, visited: 'rows', checks: { [key]: { title, calls } } },
  )
}

type PresetOptions = { loader?: unknown; source?: unknown; checks?: Record<string, unknown> }

/** For a survey of only the first rows, which a loader cannot be matched to. */
function withoutLoader({ source, checks: { shift: _shift, ...checks } = {}, ...others }: PresetOptions): object {
  return {
    ...others,
    ...(source !== undefined && { corpus: source }),
    checks: { ...checks, ...(checks.lossMask !== undefined && { lossMask: false }) },
  }
}

/** What `init` asks of rows of any kind: clean text, no repeats, and no fewer rows. */
export async function addContract(
  job: Job,
  { title, code, count, isWhole, hasText, examples }: Sample<unknown>,
  tokenizer?: Job['tokenizer'],
): Promise<void> {
  if (!hasText) job.survey.say('These rows hold no text, so only their number and their repeats are tested.')
  const size = commented({ rows: [atLeast(count), Infinity] }, `Counted ${figure(count)}. It may shrink by 10%.`)
  if (examples) {
    const checks = { size, text: false, duplicates: false }
    return isWhole ? addPreset(job, 'describeDataset', `rows of ${title}`, { data: code, checks }) : undefined
  }
  await addPreset(job, 'describeDataset', `rows of ${title}`, {
    data: code,
    tokenizer: hasText ? tokenizer?.code : undefined,
    checks: { size: isWhole ? size : undefined, text: hasText ? undefined : false },
  })
}

export function atLeast(count: number): number {
  return Math.ceil(count * (1 - HEADROOM))
}

/**
 * The trainer's length limit, or else the model's, or else one that all rows fit. The model's has no value, since the
 * check finds it itself. The first rows say nothing of how long the others are.
 */
export async function lengthLimit(
  { flags, survey, tokenizer, writesTest }: Job,
  { handle, isWhole }: Sample<unknown>,
  uncut: PromptFormat<AnyExample>,
  { orModels }: { orModels: boolean },
): Promise<{ maxLength?: Code | number } | undefined> {
  const given = flags.count('maxLength')
  if (given) return { maxLength: given }
  const ofModel = orModels && (await contextLengthOf(tokenizer!.loaded))
  if (ofModel) {
    survey.say(
      `Rows are judged by the model's limit of ${plural(ofModel.tokens, 'token')}. For your trainer's, give --max-length.`,
    )
    return {}
  }
  if (!writesTest) {
    survey.say("To test what your trainer's length limit cuts, give --max-length.")
    return orModels ? undefined : { maxLength: UNCUT }
  }
  const longest = await survey.attempt(async (context) => {
    let most = 0
    for await (const chunk of feedOf(tokenize(handle, { tokenizer: tokenizer!.loaded, format: uncut }))!.read(
      context,
    )) {
      for (const { value } of chunk)
        for (const [, side] of sidesOf(value as AnyExample)) most = Math.max(most, side.ids.length)
    }
    return most
  })
  if (!longest) return undefined
  const measured = `The longest has ${plural(longest, 'token')}.`
  if (!isWhole) {
    survey.say(`${measured} To test what your trainer's length limit cuts, give --max-length.`)
    return undefined
  }
  const value = 2 ** Math.ceil(Math.log2(longest * (1 + HEADROOM)))
  survey.say(`${measured} The test takes ${figure(value)} as the length limit: put your trainer's there.`)
  return { maxLength: commented(value, `${measured} This is 10% more, up to a power of two: put your trainer's.`) }
}
