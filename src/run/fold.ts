import type { Flagged, Fold, Marks, PointAt, Viewer } from '../checks/check.js'
import { withFirstLine } from '../checks/common/findings.js'
import { withColumns, type RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { Faults, type RowFault } from '../core/faults.js'
import { readForCheck } from '../core/feed.js'
import { plural } from '../core/numbers.js'
import { hideFragments } from '../core/private/hide.js'
import type { Summary } from '../core/report.js'
import type { Describe } from '../core/tally.js'
import { Groups } from '../data/groups.js'

/** Reads a fold's feed, and keeps all that is the same for every check: counts, cases and groups. */
export async function runFold<Item, State>(
  fold: Fold<Item, State>,
  context: RunContext,
  viewer?: Viewer,
): Promise<Summary> {
  const { feed, noun = 'row', unit = 'row', columns } = fold
  const faults = new Faults(fold.faults)
  const unseen: Flagged[] = []
  const stands = (fault: RowFault): boolean => faults.tallyOf(fault).count > 0
  const pointAt: PointAt = (fault, place, wrong, side) => {
    if (viewer) unseen.push({ fault, place, wrong, side, stands })
  }
  const read = { checked: 0, faulty: 0, faults, groups: new Groups(context.groupBy), pointAt }
  const flagged: RowFault[] = []
  let entry: Entry<Item> | undefined
  const marks: Marks = {
    group: undefined,
    count: (figure, amount) => read.groups.count(marks.group, figure, amount),
    pointAt,
    flag(fault, describe, given) {
      const [isNew, place] = [!flagged.includes(fault), given ?? entry!.location]
      if (flagged.every(({ code }) => code !== fault.code)) marks.count(fault.code, 1)
      if (isNew) flagged.push(fault)
      const isCase =
        (isNew || given !== undefined) && faults.add(fault, place, describe && discreetly(describe, entry!))
      if (viewer) unseen.push({ fault, place, describe, isCase, stands })
    },
  }

  let [merged, state]: [State | undefined, State] = [undefined, fold.start()]
  const soFar = (): State => (merged === undefined ? state : fold.merge!(merged, state))
  for await (const chunk of readForCheck(feed, unit, withColumns(context, columns))) {
    for (const next of chunk) {
      if (fold.merge && entry && next.location.file !== entry.location.file) [merged, state] = [soFar(), fold.start()]
      entry = next
      marks.group = read.groups.add(entry)
      const pending = fold.add(state, entry, marks)
      if (pending) await pending
      read.checked++
      viewer?.see(entry, unseen.splice(0))
      if (flagged.length === 0) continue
      read.faulty++
      flagged.length = 0
    }
  }

  const conclusion = await fold.finish(soFar(), read)
  const { checked = read.checked } = conclusion
  const summary = {
    checked,
    read: `${plural(checked, noun)} from ${feed.description}`,
    groups: read.groups.finish(),
    findings: faults.findings(),
    ...conclusion,
  }
  if (feed.traits?.traceOf) summary.findings = summary.findings.map(withFirstLine)
  viewer?.see(undefined, unseen)
  return summary
}

/** However a check cuts or splits what it shows of a row, no piece of a secret is left in it. */
function discreetly(describe: Describe, { value, row, madeOf = [] }: Entry<unknown>): Describe {
  return () => {
    const said = describe()
    const sources = [value, row, madeOf.flat().map((each) => [each.value, each.row])]
    return said.evidence ? { ...said, evidence: hideFragments(said.evidence, sources) } : said
  }
}
