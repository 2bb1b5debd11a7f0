import { runGate } from '../src/checks/gate/check.js'
import { defineGate, GATE_RULES, type GateOptions } from '../src/checks/gate/options.js'
import { asTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'

export const toRankFirst = defineMatcher<[], GateOptions>({
  name: 'toRankFirst',
  subject: 'tokenizer',
  parameters: {},
  options: GATE_RULES,
  prints: () => true,
  check: async ({ name, subject, options, context }) =>
    (await runGate(asTokenizer(name, subject), defineGate(name, options), context)).check,
})
