import type { AnyCheck, Call, Fold, Viewer } from '../checks/check.js'
import { EXECUTOR_RULES } from '../core/executor.js'
import type { Summary } from '../core/report.js'
import { foldInParts } from './fold/parts.js'
import { conclude, foldHere } from './fold/whole.js'
import { keepHere } from './parts/spread.js'

interface CarriedOut {
  summary: Summary
  viewer?: Viewer
}

/** Plans a check and, if that gives a fold, folds its source: in parts where that is possible and pays, or else in order. */
export async function carryOut(check: AnyCheck, call: Call<object>, args: unknown[]): Promise<CarriedOut> {
  const { context, subject } = call
  const viewerOf = async (fold: Fold<unknown, unknown>): Promise<Viewer | undefined> =>
    context.views && !context.redact ? fold.viewer?.() : undefined
  let plan = await check.plan(call, ...args)
  if (!('feed' in plan)) return { summary: plan }

  if (plan.merge && 'executor' in check.options) {
    const own = Object.entries(call.options).filter(([name]) => name in check.options && !(name in EXECUTOR_RULES))
    const viewer = await viewerOf(plan)
    const sent = { check, subject, args, options: Object.fromEntries(own), showsRows: viewer !== undefined }
    let hasMerged = false
    const fold = plan
    const merge: typeof fold.merge = (earlier, later) => ((hasMerged = true), fold.merge!(earlier, later))
    const folded = await foldInParts(sent, { ...fold, merge }, context, viewer)
    if (folded) return { summary: await conclude(fold, folded, viewer), viewer }
    // What the fold remembers of earlier rows has to go.
    if (hasMerged) plan = (await check.plan(call, ...args)) as typeof fold
  } else keepHere(context, `${call.name} needs all rows in order, or a function that exists only in this process`)

  const [fold, viewer] = [plan, await viewerOf(plan)]
  try {
    return { summary: await conclude(fold, await foldHere(fold, context, viewer), viewer), viewer }
  } finally {
    await fold.close?.()
  }
}
