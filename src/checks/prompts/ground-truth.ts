import { formatLocation } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { isEmptyGroundTruth, meaningOf, needsNoGroundTruth, truthOf } from '../../data/ground-truth.js'
import { textOf } from '../../data/messages.js'
import { FirstAnswers } from '../common/first-answers.js'
import { HeldFaults } from '../common/held-faults.js'
import { CONFLICT, NO_GROUND_TRUTH } from './faults.js'
import { askedBy } from './identity.js'
import { createRule, type PromptRule } from './rule.js'

export function groundTruthRule(): PromptRule {
  const answers = new FirstAnswers(CONFLICT)
  return createRule({
    start: () => ({ inFileWithout: new HeldFaults(NO_GROUND_TRUTH), judged: 0 }),
    compare: answers.compare,
    add(state, { value: prompt, location }, { flag, group, compare }) {
      const [groundTruth, { messages }] = [truthOf(prompt), prompt]
      if (needsNoGroundTruth(prompt)) return
      if (groundTruth === undefined)
        return state.inFileWithout.add(location, group, () => ({ note: 'it has no such column' }))
      state.judged++
      const asked = (): string => quote(messages.length > 0 ? textOf(messages.at(-1)!) : '')
      if (isEmptyGroundTruth(groundTruth))
        return flag(NO_GROUND_TRUTH, () => ({ evidence: { prompt: asked(), 'ground truth': showValue(groundTruth) } }))
      compare(answers.keyOf(askedBy(prompt), meaningOf(groundTruth)), (earlier) => ({
        note: `against ${formatLocation(earlier)}`,
        evidence: { prompt: asked(), here: showValue(groundTruth) },
      }))
    },
    finish({ inFileWithout, judged }, read) {
      if (judged === 0) {
        return {
          notApplicable: 'These prompts have no ground truth, which is right where a reward model judges the answers.',
          fix: "If a column holds it, name that, as in groundTruth: 'meta.result'.",
        }
      }
      inFileWithout.report(read)
      return { expected: 'one ground truth for each prompt', metrics: { groundTruths: judged } }
    },
  })
}
