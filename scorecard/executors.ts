// With EXECUTORS=1, each call of a check that takes an executor is made three more times: in order, on two threads and
// from the cache. Rows that a case has in memory are written to files first. Any difference breaks the run.
import { isDeepStrictEqual } from 'node:util'
import { afterEach } from 'vitest'
import { corpus, dataset } from 'vitest-llm-data'
import { CHECKS } from '../dist/matchers/all.js'
import { createHandle, feedOf } from '../dist/src/core/handle.js'
import { recipeOf } from '../dist/src/core/recipe.js'
import { toJson } from '../dist/src/core/values.js'
import { STEPS } from '../dist/src/run/parts/steps.js'
import { collect, folderWith } from '../test/support/index.ts'
import { threeWays } from '../test/support/three-ways.ts'

const CALLS = Symbol.for('scorecard.calls')
const isFirst = !(CALLS in globalThis)
const recorded = (globalThis[CALLS] ??= { calls: [], isReplaying: false })

for (const check of isFirst ? CHECKS.filter(({ options }) => 'executor' in options) : []) {
  const plan = check.plan.bind(check)
  check.plan = (call, ...args) => {
    if (!recorded.isReplaying && !call.context.part && check.name !== 'toRankFirst')
      recorded.calls.push({ check, call, args })
    return plan(call, ...args)
  }
}

/** In two files, so that files are merged as well as slices. */
async function saved(rows) {
  const items = await collect(Array.isArray(rows) ? rows : rows.take(20_000))
  const isText = items.every((item) => typeof item === 'string')
  const lines = items.map((item) => `${toJson(isText ? { text: item } : item)}\n`)
  const third = Math.ceil(lines.length / 3)
  const parts = [lines.slice(0, third), lines.slice(third)].filter(({ length }) => length > 0)
  const folder = folderWith(Object.fromEntries(parts.map((part, i) => [`${i}.jsonl`, part.join('')])))
  return () => (isText ? corpus : dataset)(`${folder}/*.jsonl`)
}

/** Gives a function that makes the value anew, on files. */
async function onFiles(value, isRows = false) {
  const feed = feedOf(value) ?? (value?.fingerprint && value)
  if (!feed) {
    if (isRows && Array.isArray(value)) return saved(value)
    if (value?.on === undefined || typeof value === 'string') return () => value
    const on = await onFiles(value.on, true)
    return () => ({ ...value, on: on() })
  }
  const recipe = recipeOf(feed)
  if (feed.stored && !feed.recipe && !feed.inMemory && !feed.isChosenPart) return () => value
  if (recipe?.args?.[0]?.isRowFiles) return () => (feed === value ? { ...feed } : createHandle({ ...feed }))
  const args = typeof recipe === 'object' && (await Promise.all(recipe.args.map((each) => onFiles(each))))
  const make = args ? () => STEPS[recipe.step](...args.map((each) => each())) : await saved(createHandle(feed))
  return () => {
    const made = feedOf(make()) ?? make()
    return feed === value ? made : createHandle(made)
  }
}

function firstDifference(one, other, path) {
  if (isDeepStrictEqual(one, other)) return undefined
  if (Object(one) !== one || Object(other) !== other)
    return `${path} is ${toJson(other)}, not ${toJson(one)}`.slice(0, 900)
  const key = Object.keys({ ...one, ...other }).find((each) => !isDeepStrictEqual(one[each], other[each]))!
  return firstDifference(one[key], other[key], `${path}.${key}`)
}

afterEach(async ({ task }) => {
  const counts = { calls: 0, inParts: 0, differences: [] as string[] }
  recorded.isReplaying = true
  for (const { check, call, args } of recorded.calls.splice(0)) {
    const { baseline: _baseline, ...options } = call.options
    const given = await Promise.all([call.subject, ...args, options].map((each, i) => onFiles(each, i === 0))).catch(
      () => {},
    )
    if (!given) continue
    const { inOrder, onThreads, fromCache, wasCached } = await threeWays(() => {
      const [subject, ...rest] = given.map((make) => make())
      return { check, subject, given: rest }
    })
    counts.calls++
    if (wasCached) counts.inParts++
    for (const [way, seen] of Object.entries({ onThreads, fromCache })) {
      const difference = firstDifference(inOrder, seen, way)
      if (difference) counts.differences.push(`${task.fullTestName}: ${check.name}, ${difference}`)
    }
  }
  recorded.isReplaying = false
  task.meta.executors = counts
})
