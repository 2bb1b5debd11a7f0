import type { Twins } from '../../core/context.js'
import { formatLocation } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { isEmptyGroundTruth, meaningOf, needsNoGroundTruth } from '../../data/ground-truth.js'
import { textOf } from '../../data/messages.js'
import { ValueHash } from '../common/hash.js'
import { HeldFaults } from '../common/held-faults.js'
import { HashTable, Locations, Numbers } from '../common/tables.js'
import { CONFLICT, NO_GROUND_TRUTH } from './faults.js'
import { askedBy } from './identity.js'
import type { PromptRule } from './rule.js'

/** Remembers each prompt and its answer in a few bytes. */
export function groundTruthRule(twins: Twins | undefined): PromptRule {
  const [hashes, prompts, answers, locations] = [new ValueHash(), new HashTable(), new Numbers(), new Locations()]
  const inFileWithout = new HeldFaults(NO_GROUND_TRUTH)
  let judged = 0

  return {
    add({ value: prompt, location }, { flag, group }) {
      const { groundTruth, messages } = prompt
      if (needsNoGroundTruth(prompt)) return
      if (groundTruth === undefined)
        return inFileWithout.add(location, group, () => ({ note: 'it has no such column' }))
      judged++
      const asked = (): string => quote(messages.length > 0 ? textOf(messages.at(-1)!) : '')
      if (isEmptyGroundTruth(groundTruth))
        return flag(NO_GROUND_TRUTH, () => ({ evidence: { prompt: asked(), 'ground truth': showValue(groundTruth) } }))
      const [row, answer] = [locations.add(location), hashes.of(meaningOf(groundTruth)).a >>> 0]
      const first = prompts.add(hashes.of(askedBy(prompt)), row)
      if (first === row) return answers.set(row, answer)
      if (answers.get(first) === answer) return
      twins?.add(CONFLICT.code, location, locations.get(first))
      flag(CONFLICT, () => ({
        note: `against ${formatLocation(locations.get(first))}`,
        evidence: { prompt: asked(), here: showValue(groundTruth) },
      }))
    },
    finish(read) {
      if (judged === 0) {
        return {
          notApplicable: 'These prompts have no ground truth, which is right where a reward model judges the answers.',
          fix: "If a column holds it, name that, as in groundTruth: 'meta.result'.",
        }
      }
      inFileWithout.report(read)
      return { expected: 'one ground truth for each prompt', metrics: { groundTruths: judged } }
    },
  }
}
