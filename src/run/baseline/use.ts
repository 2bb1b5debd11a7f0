import type { Codes } from '../../core/codes.js'
import { Twins, type RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { figure, plural, sum } from '../../core/numbers.js'
import type { CheckReport, Found, Summary } from '../../core/report.js'
import type { Baseline } from './baseline.js'
import { excessOf, type Counts, type Owner, type Section } from './file.js'
import { Sieve } from './sieve.js'

/** Past it, the file would be too large to review or to keep in git. */
const MOST_FAULTS = 1_000_000

/** A baseline, and the call that consults it. */
export interface BaselineUse {
  baseline: Baseline
  owner: Owner
  /** Takes what the check found, which is to be written if it `isAccepted`. Returns the notes for its report. */
  settle(this: void, section: Section, figures: BaselineFigures, isAccepted: boolean): Promise<string[]> | string[]
}

/** In a report's `metrics.baseline`. Both rows of a repeat count. */
export interface BaselineFigures {
  known: number
  new: number
  mended: number
}

export function figuresOf(found: Counts, listed: Counts): BaselineFigures {
  const added = excessOf(found, listed)
  return { known: excessOf(found, new Map()) - added, new: added, mended: excessOf(listed, found) }
}

export function nthCall(name: string, nth: number): string {
  return nth === 1 ? name : `${name} ${nth}`
}

export function withBaseline(context: RunContext, baseline: Baseline | undefined): RunContext {
  return baseline ? { ...context, rowHooks: [...(context.rowHooks ?? []), baseline], twins: new Twins() } : context
}

/** Takes the known rows out of the findings. Under `-u` every row becomes known, unless some of the data was not read. */
export async function withoutKnown(
  summary: Summary,
  { baseline, owner, settle }: BaselineUse,
  twins: Twins,
  codes: Codes,
  allowed: readonly string[] = [],
): Promise<Summary> {
  const judged = summary.findings.filter(({ code }) => !allowed.includes(code))
  const ofRows = judged.filter(({ code, places }) => codes[code]!.perRow && places?.length)
  refuseTooMany(ofRows, baseline)
  const accepts = baseline.target.mode === 'all' && !judged.some(({ code }) => codes[code]!.unread)
  const sift = (listed: Counts): { sieve: Sieve; findings: Found[]; listed: Counts } => {
    const sieve = new Sieve(baseline.keys, listed, twins, accepts)
    const findings = summary.findings.flatMap((found) => (ofRows.includes(found) ? sieve.newPartOf(found) : found))
    return { sieve, findings, listed }
  }
  const own = baseline.countsOf(owner)
  const first = sift(own ?? baseline.anyCounts)
  // Tests that a loop makes of files change places when those are renamed.
  const moved = own && excessOf(first.sieve.found, own) > 0 && baseline.partLike(first.sieve.found, owner)
  const { sieve, findings, listed } = moved ? sift(moved) : first

  // What other tests list is not this one's to call mended.
  const figures = { ...figuresOf(sieve.found, listed), ...(!own && { mended: 0 }) }
  const notes = await settle({ owner, counts: sieve.found }, figures, accepts)
  if (sieve.unkeyed > 0)
    notes.push(`No baseline can hold the ${plural(sieve.unkeyed, 'fault')} that no row of a data file stands behind.`)
  const metrics = { ...summary.metrics, baseline: figures }
  return { ...summary, findings, metrics, notes: [...(summary.notes ?? []), ...notes] }
}

function refuseTooMany(findings: Found[], { name }: Baseline): void {
  const faults = sum(findings, ({ count }) => count)
  if (faults <= MOST_FAULTS) return
  const [{ code }] = findings.toSorted((a, b) => b.count - a.count) as [Found]
  throw new InputError(`A baseline takes ${figure(MOST_FAULTS)} faults of a check, and this has ${figure(faults)}.`, {
    location: { file: name },
    fix: `Run without it, and drop the rows or allow the most frequent code, ${code}.`,
  })
}

export function describeBaseline(
  { name, exists, target }: Baseline,
  { known, new: added, mended }: BaselineFigures,
  isWritten: boolean,
): string {
  const faults = plural(known + (isWritten ? added : 0), 'known fault')
  if (isWritten)
    return `The baseline ${name} now lets ${faults} pass: ${figure(added)} added, ${figure(mended)} pruned.`
  if (target.mode === 'all') return `The baseline ${name} was left as it is, because not all could be checked.`
  if (!exists) return `The baseline ${name} does not exist, so no fault is known. Run with -u to write it.`
  return `The baseline ${name} lets ${faults} pass.${mended > 0 ? ` Mended or gone: ${figure(mended)}, which -u prunes.` : ''}`
}

/** Faults that `-u` accepted, or that are mended, are said also when the check passes. */
export function isBaselineNews({ metrics, pass }: CheckReport): boolean {
  const { new: added = 0, mended = 0 } = (metrics.baseline ?? {}) as Partial<BaselineFigures>
  return pass && added + mended > 0
}
