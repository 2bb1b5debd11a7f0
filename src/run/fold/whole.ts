import type { Fold, Viewer } from '../../checks/check.js'
import { withFirstLine } from '../../checks/common/findings.js'
import type { RunContext } from '../../core/context.js'
import { plural } from '../../core/numbers.js'
import type { Summary } from '../../core/report.js'
import { Clashes } from './clashes.js'
import { Folding } from './folding.js'

/** Folds the whole feed in order, on this thread. */
export async function foldHere<Item, State>(
  fold: Fold<Item, State>,
  context: RunContext,
  viewer?: Viewer,
): Promise<Folding<Item, State>> {
  const clashes = new Clashes(fold, context.twins)
  const folding = new Folding(fold, context, {
    viewer,
    compare(compared) {
      const found = clashes.add(compared, ({ earlier }) => compared.describe(earlier))
      return found && { ...found, place: compared.location, describe: () => compared.describe(found.earlier) }
    },
  })
  clashes.report((await folding.readFeed()).read)
  return folding
}

export async function conclude<Item, State>(
  fold: Fold<Item, State>,
  { state, read, unseen }: Folding<Item, State>,
  viewer?: Viewer,
): Promise<Summary> {
  const { feed, noun = 'row' } = fold
  const conclusion = await fold.finish(state, read)
  const { checked = read.checked } = conclusion
  const summary = {
    checked,
    read: `${plural(checked, noun)} from ${feed.description}`,
    groups: read.groups.finish(),
    findings: read.faults.findings(),
    ...conclusion,
  }
  if (feed.traits?.traceOf) summary.findings = summary.findings.map(withFirstLine)
  viewer?.see(undefined, unseen)
  return summary
}
