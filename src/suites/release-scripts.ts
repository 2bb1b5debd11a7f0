import { onText } from '../checks/common/on-text.js'
import { showScripts } from '../checks/gate/script-costs.js'
import { toRoundTrip } from '../checks/round-trip/check.js'
import { Faults } from '../core/faults.js'
import type { Summary } from '../core/report.js'
import type { Splits } from '../tokenizers/splits/measures.js'
import { scriptCosts } from '../tokenizers/splits/scripts.js'
import { statisticsOf } from '../tokenizers/statistics/shared.js'

/**
 * `toRoundTrip` for each of so many corpora, on a pass that also counts scripts, and that a ranking can share. If it
 * `shows` them, the last to end has the table of all.
 */
export function roundTripWithScripts(corpora: number, shows: boolean): typeof toRoundTrip {
  const counted = new Map<unknown, Splits>()
  return {
    ...toRoundTrip,
    async plan(call, text) {
      const { name, subject, options, context } = call
      const on = onText(name, subject, text)
      const withEdits = options.minByteFidelity !== undefined || options.minCharacterFidelity !== undefined
      // The check itself reports what the reading found.
      const quiet = { ...context, faults: new Faults() }
      const { splits } = await statisticsOf(on.tokenizer, on.text, withEdits, quiet, ['scripts'])
      const summary = (await toRoundTrip.plan(call, text)) as Summary
      const isLast = counted.set(text, splits).size === corpora
      const table =
        shows && isLast ? [showScripts([{ name: on.tokenizer.name, corpora: [...counted.values()] }], context)] : []
      return {
        ...summary,
        metrics: { ...summary.metrics, scripts: scriptCosts([splits.scripts!]) },
        tables: [...(summary.tables ?? []), ...table],
      }
    },
  }
}
