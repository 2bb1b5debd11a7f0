// Adds up the outcomes, prints them, and decides whether the run passes.
import { mkdirSync, writeFileSync } from 'node:fs'
import type { Reporter, TestModule } from 'vitest/node'
import { CODES } from '../dist/src/core/codes.js'
import type { Score } from './judge.ts'
import { SEEDS } from './seeds.ts'

const TARGET = 0.99
const OUTPUT = '.tmp/scorecard'

export class ScorecardReporter implements Reporter {
  onTestModuleEnd(module: TestModule) {
    console.log(`${module.relativeModuleId}: ${Math.round(module.diagnostic().duration / 1000)} s`)
  }

  onTestRunEnd(modules: readonly TestModule[], unhandled: readonly { message: string }[]) {
    const groups = modules
      .map((module) => ({ name: /([^/]+)\.score\.ts$/.exec(module.moduleId)![1]!, scores: scoresOf(module) }))
      .sort((a, b) => a.name.localeCompare(b.name))
    const scores = groups.flatMap((group) => group.scores)
    const codes = Object.keys(CODES).map((code) => ({ code, ...count(scores.filter((score) => score.code === code)) }))
    const unplanted = codes.filter(({ planted }) => planted === 0).map(({ code }) => code)
    const broken = [...unhandled, ...modules.flatMap(errorsOf)].map(({ message }) => message)
    const replayed = modules.flatMap(({ children }) =>
      [...children.allTests()].flatMap((test) => test.meta().executors ?? []),
    )
    const totalOf = (name) => replayed.reduce((sum, each) => sum + each[name], 0)
    broken.push(...replayed.flatMap(({ differences }) => differences))
    const total = count(scores)
    const pass = total.caught >= TARGET * total.planted && total.falseAlarms + unplanted.length + broken.length === 0

    const summary = table(
      ['Group', 'Codes', 'Planted', 'Caught', 'Sound runs', 'False alarms', 'Sound runs with a warning'],
      [...groups, { name: 'all', scores }].map((group) => {
        const { codes, planted, caught, sound, falseAlarms, warned } = count(group.scores)
        const share = planted > 0 ? ` (${(Math.floor((caught / planted) * 10_000) / 100).toFixed(2)}%)` : ''
        return [group.name, codes, planted, `${caught}${share}`, sound, falseAlarms, warned]
      }),
    )
    const byCode = table(
      ['Code', 'Planted', 'Caught', 'Of those, as a warning'],
      codes.filter(({ planted }) => planted > 0).map((each) => [each.code, each.planted, each.caught, each.asWarning]),
    )
    mkdirSync('.tmp', { recursive: true })
    writeFileSync(`${OUTPUT}.json`, JSON.stringify({ seeds: SEEDS, pass, total, codes, unplanted, broken, groups }))
    writeFileSync(`${OUTPUT}.md`, `${summary}\n`)

    const parts = [
      byCode,
      scores.flatMap(warningsOf).join('\n'),
      scores.flatMap(problemsOf).join('\n'),
      broken.map((message) => `BROKEN ${message}`).join('\n'),
      unplanted.length > 0 && `Not planted: ${unplanted.join(', ')}`,
      summary,
      replayed.length > 0 &&
        `${totalOf('calls')} calls were made in three ways, and ${totalOf('inParts')} of them ran in parts.`,
      `${pass ? 'Passed' : 'Failed'} on seeds ${SEEDS[0]} to ${SEEDS.at(-1)}. Every outcome is in ${OUTPUT}.json.`,
    ]
    console.log(`\n${parts.filter(Boolean).join('\n\n')}`)
    // The tests of a preset are meant to fail where a fault was planted, so Vitest's own verdict does not count.
    process.exitCode = pass ? 0 : 1
  }
}

/** One score for each case. A preset leaves one on each seed's suite. */
function scoresOf({ children }: TestModule) {
  const merged = new Map<string, Score>()
  for (const task of [...children.allTests(), ...children.allSuites()]) {
    const { score } = task.meta()
    if (!score) continue
    const key = `${score.code} ${score.label}`
    merged.set(key, { ...score, outcomes: [...(merged.get(key)?.outcomes ?? []), ...score.outcomes] })
  }
  return [...merged.values()]
}

/** What kept a case from being scored: a file or suite that did not load, or a timeout. */
function errorsOf(module: TestModule) {
  const suites = [module, ...module.children.allSuites()]
  const isScored = (task) => task.type !== 'module' && (task.meta().score || isScored(task.parent))
  const lost = [...module.children.allTests('failed')].filter((test) => !isScored(test))
  return [...suites.flatMap((suite) => suite.errors()), ...lost.flatMap((test) => test.result().errors ?? [])]
}

function count(scores: Score[]) {
  const planted = scores.flatMap(({ code, outcomes }) => (code ? outcomes : []))
  const sound = scores.flatMap(({ code, outcomes }) => (code ? [] : outcomes))
  return {
    codes: new Set(scores.flatMap(({ code = '' }) => (code in CODES ? code : []))).size,
    planted: planted.length,
    caught: planted.filter(({ problem }) => !problem).length,
    asWarning: planted.filter(({ warnings }) => warnings?.length).length,
    sound: sound.length,
    falseAlarms: sound.filter(({ problem }) => problem).length,
    warned: sound.filter(({ warnings }) => warnings?.length).length,
  }
}

function problemsOf({ code, label, outcomes }: Score) {
  const bad = outcomes.filter(({ problem }) => problem)
  if (bad.length === 0) return []
  const title = `${code ? `MISS ${code}` : 'FALSE ALARM'}: ${label}, ${bad.length} of ${outcomes.length}`
  return [title, ...bad.slice(0, 2).map(({ seed, problem }) => `  seed ${seed}: ${problem!.slice(0, 600)}`)]
}

function warningsOf({ code, label, outcomes }: Score) {
  const warnings = new Set(outcomes.flatMap((outcome) => outcome.warnings ?? []))
  return code || warnings.size === 0 ? [] : [`Warned on "${label}": ${[...warnings].join(', ')}`]
}

function table(columns: string[], rows: (string | number)[][]) {
  return [columns, columns.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}
