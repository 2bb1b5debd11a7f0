// Runs planted faults and sound data over the seeds, and leaves the outcomes on the tests for the reporter.
import { createHash } from 'node:crypto'
import { afterAll, afterEach, describe, test, type ExpectStatic } from 'vitest'
import type { FindingCode, Location } from 'vitest-llm-data'
import { judgePlanted, judgeQuiet, type Seen, type Target } from './judge.ts'
import { SEEDS } from './seeds.ts'

export interface Dice {
  seed: number
  /** From 0 up to, but not including, 1. */
  random: () => number
  pick: <T>(items: readonly T[]) => T
}

export interface Trial extends Dice {
  expect: ExpectStatic
}

export interface Planted extends Target {
  check: () => unknown
  /** Where the fault was put. Left out only for a fault of the whole. */
  at?: Location
}

/** Plants a fault once for each seed. A planter that throws has missed. */
export function plant(
  code: FindingCode | 'InputError',
  label: string,
  planter: (trial: Trial) => Planted | Promise<Planted>,
) {
  test(`${code}: ${label}`, async ({ task, expect }) => {
    const outcomes = []
    for (const seed of SEEDS) {
      let target: Target = {}
      const seen = await observe(task, async () => {
        const planted = await planter({ ...diceFor(label, seed), expect })
        target = planted
        await planted.check()
      })
      outcomes.push({ seed, ...judgePlanted(code, target, seen) })
    }
    task.meta.score = { code, label, outcomes }
  })
}

/** Checks sound data once for each seed, or for the first `seeds` of them. */
export function quiet(label: string, run: (trial: Trial) => unknown, { seeds = Infinity } = {}) {
  test(`quiet: ${label}`, async ({ task, expect }) => {
    const outcomes = []
    for (const seed of SEEDS.slice(0, seeds)) {
      outcomes.push({ seed, ...judgeQuiet(await observe(task, () => run({ ...diceFor(label, seed), expect }))) })
    }
    task.meta.score = { label, outcomes }
  })
}

/** As `plant`, where `check` calls a preset. With no code it is as `quiet`. */
export function preset(
  code: FindingCode | undefined,
  label: string,
  planter: (dice: Dice) => Planted | Promise<Planted>,
) {
  for (const seed of SEEDS) {
    describe(`${code ?? 'quiet'}: ${label}, seed ${seed}`, async () => {
      const planted = await planter(diceFor(label, seed))
      const seen: Seen = { reports: [] }
      afterEach(({ task }) => {
        const { reports, thrown } = collect(task, task.result?.errors?.[0])
        seen.reports.push(...reports)
        seen.thrown ??= thrown
      })
      // oxlint-disable-next-line no-empty-pattern
      afterAll(({}, suite) => {
        const outcome = code ? judgePlanted(code, planted, seen) : judgeQuiet(seen)
        suite.meta.score = { code, label, outcomes: [{ seed, ...outcome }] }
      })
      planted.check()
    })
  }
}

async function observe(task, work): Promise<Seen> {
  try {
    await work()
    return collect(task)
  } catch (error) {
    return collect(task, error)
  }
}

/** Takes the reports off a test. An error that is not a matcher's verdict is a throw. */
function collect(task, error?): Seen {
  const reports = task.meta.llmData?.splice(0) ?? []
  const isVerdict = reports.some(({ title }) => String(error?.message).includes(`${title}\n\nExpected: `))
  return { reports, thrown: error === undefined || isVerdict ? undefined : `${error.name}: ${error.message}` }
}

function diceFor(label: string, seed: number): Dice {
  let state = createHash('sha256').update(`${label} ${seed}`).digest().readUInt32LE()
  const random = () => {
    state = (state + 0x9e3779b9) | 0
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b)
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35)
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32
  }
  return { seed, random, pick: (items) => items[Math.floor(random() * items.length)]! }
}
