import type { Fold, Marks } from '../checks/check.js'
import { withFirstLine } from '../checks/common/findings.js'
import { withColumns, type RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { Faults, type RowFault } from '../core/faults.js'
import { readForCheck } from '../core/feed.js'
import { plural } from '../core/numbers.js'
import type { Summary } from '../core/report.js'
import { Groups } from '../data/groups.js'

/** Reads a fold's feed, and keeps all that is the same for every check: counts, cases, groups and views. */
export async function runFold<Item, State>(fold: Fold<Item, State>, context: RunContext): Promise<Summary> {
  const { feed, noun = 'row', unit = 'row', columns } = fold
  const { groupBy, views, redact } = context
  const viewer = views && !redact ? await fold.viewer?.() : undefined
  const read = { checked: 0, faulty: 0, faults: new Faults(fold.faults), groups: new Groups(groupBy) }
  const flagged: RowFault[] = []
  let [entry, cited, uncited]: [Entry<Item> | undefined, boolean, boolean] = [undefined, false, false]
  const marks: Marks = {
    group: undefined,
    count: (figure, amount) => read.groups.count(marks.group, figure, amount),
    flag(fault, describe, place) {
      const isNew = !flagged.includes(fault)
      if (!isNew && !place) return
      if (flagged.every(({ code }) => code !== fault.code)) marks.count(fault.code, 1)
      if (isNew) flagged.push(fault)
      if (read.faults.add(fault, place ?? entry!.location, describe)) cited = true
      else uncited = true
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
      viewer?.see(entry, { cited, uncited })
      if (flagged.length === 0) continue
      read.faulty++
      flagged.length = 0
      cited = uncited = false
    }
  }

  const conclusion = await fold.finish(soFar(), read)
  const { checked = read.checked } = conclusion
  const summary = {
    checked,
    read: `${plural(checked, noun)} from ${feed.description}`,
    groups: read.groups.finish(),
    findings: read.faults.findings(),
    ...conclusion,
  }
  if (feed.traits?.traceOf) summary.findings = summary.findings.map(withFirstLine)
  await viewer?.finish(summary)
  return summary
}
