import { resolve } from 'node:path'
import type { CheckReport, Finding, Location } from 'vitest-llm-data'
// What counts as a catch, and what as a false alarm.
import { CODES } from '../dist/src/core/codes.js'

export interface Seen {
  reports: CheckReport[]
  thrown?: string
}

export interface Target {
  at?: Location
  /** Text that the finding must hold, such as a token or the name of a baseline. */
  mentions?: string | RegExp
  /** The code is a warning's, and so many rows have it that only an error is a catch. */
  overCeiling?: boolean
  /** The code is an error's, but in this kind of data a warning. */
  asWarning?: boolean
}

export interface Outcome {
  seed: number
  /** Why it is a miss or a false alarm. */
  problem?: string
  /** The codes of warnings: on sound data all of them, and otherwise the planted one, if it did not fail the test. */
  warnings?: string[]
}

export interface Score {
  /** None for sound data. */
  code?: string
  label: string
  outcomes: Outcome[]
}

declare module 'vitest' {
  interface TaskMeta {
    score?: Score
  }
}

/** In place of a code, for input that must throw, with a message that mentions the place. */
export const REFUSED = 'InputError'

export function judgePlanted(
  code: string,
  { at, mentions, overCeiling, asWarning }: Target,
  { reports, thrown }: Seen,
) {
  const holds = (text: string) => (typeof mentions === 'string' ? text.includes(mentions) : mentions!.test(text))
  if (code === REFUSED) return thrown?.startsWith(REFUSED) && holds(thrown) ? {} : { problem: thrown ?? 'it was read' }
  if (thrown) return { problem: thrown }
  const all = reports.flatMap(({ findings }) => findings)
  const named = all.filter((found) => found.code === code)
  if (named.length === 0) return { problem: `found ${all.map(brief).join('; ') || 'nothing'}` }
  const placed = named.filter(({ cases }) => !at || cases.some(({ location }) => isAt(location, at)))
  if (placed.length === 0) return { problem: `planted at ${JSON.stringify(at)}, found ${named.map(brief).join('; ')}` }
  const right = placed.filter((found) => mentions === undefined || textsIn(found).some(holds))
  if (right.length === 0) return { problem: `no mention of ${mentions} in ${JSON.stringify(placed)}` }
  if (right.some(({ severity }) => severity === 'error')) return {}
  const isTooMild = overCeiling || (CODES[code].severity === 'error' && !asWarning)
  return isTooMild ? { problem: 'it was only a warning' } : { warnings: [code] }
}

export function judgeQuiet({ reports, thrown }: Seen) {
  const all = reports.flatMap(({ findings }) => findings)
  const errors = all.filter(({ severity }) => severity === 'error')
  const warnings = new Set(all.filter(({ severity }) => severity === 'warning').map(({ code }) => code))
  const problem = thrown ?? (reports.length === 0 ? 'nothing was checked' : errors.map(brief).join('; ') || undefined)
  return { problem, warnings: [...warnings] }
}

function isAt(location: Location, at: Location) {
  return Object.entries(at).every(([key, value]) =>
    key === 'file' && location.file ? resolve(location.file) === resolve(value) : location[key] === value,
  )
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  return typeof value === 'object' && value ? Object.values(value).flatMap(textsIn) : []
}

function brief({ code, summary, cases }: Finding) {
  return `${code} (${summary}) ${JSON.stringify(cases)}`
}
