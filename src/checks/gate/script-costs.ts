import type { RunContext } from '../../core/context.js'
import { figure } from '../../core/numbers.js'
import type { Table } from '../../core/report.js'
import type { BarsChart } from '../../core/views.js'
import type { Splits } from '../../tokenizers/splits/measures.js'
import { scriptCosts } from '../../tokenizers/splits/scripts.js'

const MOST_CHARTS = 6
const UNIT = 'tokens per character'

/** The table of what each script costs, over all corpora together, and its charts for the page. The candidate comes first. */
export function showScripts(systems: { name: string; corpora: Splits[] }[], { views }: RunContext): Table {
  const costs = systems.map(({ corpora }) => scriptCosts(corpora.map(({ scripts }) => scripts!)))
  const scripts = Object.keys(costs[0]!)
  const costOf = (system: number, script: string): number => costs[system]![script]!.tokensPerCharacter
  const chart = (title: string, bars: BarsChart['bars']): BarsChart => ({ kind: 'bars', title, unit: UNIT, bars })
  const letters = scripts.filter((script) => script !== 'Common')
  const ofCandidate = letters.map((script) => ({ label: script, value: costOf(0, script) }))
  if (letters.length > 0) views?.push(chart(`The cost of each script to ${systems[0]!.name}`, ofCandidate))
  for (const script of systems.length > 1 ? letters.slice(0, MOST_CHARTS) : []) {
    const bars = systems.map(({ name }, i) => ({
      label: name,
      value: costOf(i, script),
      ...(i === 0 && { stands: 'candidate' as const }),
    }))
    views?.push(
      chart(
        `The cost of ${script}`,
        bars.sort((a, b) => a.value - b.value),
      ),
    )
  }
  return {
    title: `The cost of each script, in ${UNIT}, over all corpora`,
    columns: ['script', 'characters', ...systems.map(({ name }) => name)],
    rows: scripts.map((script) => [
      script === 'Common' ? 'Common (spaces, digits, signs)' : script,
      figure(costs[0]![script]!.characters),
      ...systems.map((_, i) => costOf(i, script).toFixed(3)),
    ]),
  }
}
