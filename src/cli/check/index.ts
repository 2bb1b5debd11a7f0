import { resolve } from 'node:path'
import { CODES, type FindingCode } from '../../core/codes.js'
import { UsageError } from '../../core/errors.js'
import { checkPolicyCodes, type Policy } from '../../core/policy.js'
import { toPath } from '../../io/paths.js'
import type { Host } from '../../suites/start.js'
import type { Flags } from '../arguments.js'
import { TestFile } from '../code.js'
import { identify } from '../identify.js'
import { dropErrors } from '../keep/drop.js'
import { planKeeping } from '../keep/plan.js'
import { writeKept } from '../keep/write.js'
import { print, printAside } from '../output.js'
import { planTests, rowsToRead, sortPaths } from '../plan.js'
import { refuseAmongData } from '../refusals.js'
import { Agenda, type Topic } from './agenda.js'
import { createContract, trainedOnLast } from './contract.js'
import { refuseOtherFile, writeFaults } from './faults-file.js'
import { heldOutOption } from './held-out.js'
import { runReportOf } from './json.js'
import { KnownFaults } from './known.js'
import { hasErrors, isIncomplete, runTopic, type Result } from './run.js'
import { formatHeading, formatResults, formatVerdict } from './text.js'

const SOUND = 0
const FAULTS = 1
export const COULD_NOT_CHECK = 2

const WAYS_ON = `To list every faulty row, add --faults faults.jsonl. To write the sound ones, add --keep FOLDER.
To accept today's faults and catch only new ones, add --baseline known.jsonl -u.`

const ON_OPTIONS = 'An option in a fix is for a test, which init writes. Here, --allow CODE ignores a finding.'

/** Checks all that the paths hold, and returns the status. With `--json`, that is all that goes to stdout. */
export async function check(paths: string[], flags: Flags): Promise<number> {
  const [isJson, redact] = [flags.get('json') !== undefined, flags.get('redact') !== undefined]
  const done: [Topic, Result[]][] = []
  const errors: unknown[] = []
  try {
    return await checkAll(paths, flags, redact, done, isJson ? undefined : print)
  } catch (error) {
    errors.push(error)
    throw error
  } finally {
    if (isJson) console.log(JSON.stringify(runReportOf(done, errors, redact)))
  }
}

async function checkAll(
  paths: string[],
  flags: Flags,
  redact: boolean,
  done: [Topic, Result[]][],
  show: ((text: string) => void) | undefined,
): Promise<number> {
  const tell = show ?? printAside
  const [faultsFile, keptFolder] = outputsOf(flags)
  if (faultsFile) await refuseOtherFile(faultsFile)
  const known = await KnownFaults.open(flags)
  const policy: Policy = {
    allow: flags.all('allow').flatMap((codes) => codes.split(/\s*,\s*/)) as FindingCode[],
    baseline: flags.get('baseline'),
  }
  checkPolicyCodes('--allow', policy, CODES)

  // A shell's `*.jsonl` takes in what an earlier run wrote.
  const ours = [faultsFile && resolve(faultsFile), known?.baseline.target.path]
  const data = paths.filter((path) => !ours.includes(resolve(path)))
  if (data.length === 0 && paths.length > 0)
    throw new UsageError('The paths name no data, only the files of the flags.')
  const given = await sortPaths(data, flags)
  if (faultsFile) refuseAmongData(faultsFile, '--faults', given.data)
  if (known) refuseAmongData(known.baseline.name, '--baseline', given.data)
  const sets = trainedOnLast(await identify(given.data, flags, { everySplit: true }))
  const keeping = keptFolder && (await planKeeping(keptFolder, sets, flags))
  const agenda = new Agenda(redact)
  const file = new TestFile({ standalone: false, redact })
  const job = { flags, survey: agenda, file, rows: rowsToRead(flags, Infinity), writesTest: false }
  await planTests({ ...job, contract: createContract(), heldOut: heldOutOption }, given, sets)

  const run = (topic: Topic, rowHooks?: Host['rowHooks']): Promise<Result[]> =>
    runTopic(topic, { redact, rowHooks, flagsMisfits: true, baselines: known?.hostOf(topic) }, policy)
  for (const topic of agenda.topics) {
    show?.(formatHeading(topic))
    done.push([topic, await run(topic)])
    show?.(`${formatResults(done.at(-1)![1], redact)}\n`)
  }
  const ofTopics = done.map(([, ofTopic]) => ofTopic)
  const results = ofTopics.flat()
  const isComplete = !results.some(isIncomplete)
  const status = !isComplete ? COULD_NOT_CHECK : results.some(hasErrors) ? FAULTS : SOUND

  if (known) tell(await known.settle({ isComplete: isComplete && !agenda.partial }))
  if (faultsFile) await writeFaults(faultsFile, results)
  if (faultsFile) tell(`Every faulty row${isComplete ? '' : ' that was found'} is in ${faultsFile}.`)
  if (keeping && isComplete) tell(await writeKept(keeping, await dropErrors(done, run, redact)))
  else if (keeping) tell('Nothing was kept, because not all could be checked.')
  if (status === FAULTS && !faultsFile && !keeping && !known && results.some(hasFaultyRows)) show?.(WAYS_ON)
  if (results.some(advisesOption)) show?.(ON_OPTIONS)
  tell(formatVerdict(ofTopics, agenda.partial))
  return status
}

function hasFaultyRows({ outcomes }: Result): boolean {
  return outcomes.some(({ lists }) => lists.some(({ code, severity }) => severity === 'error' && CODES[code].perRow))
}

/** As in `tolerate: { duplicate: 0.01 }`, or "list the others in required". */
function advisesOption({ outcomes }: Result): boolean {
  return outcomes.some(({ report }) => report.findings.some(({ fix }) => /\w: [[{\d]| in (by|required)\b/.test(fix)))
}

function outputsOf(flags: Flags): [faults: string | undefined, keep: string | undefined] {
  const [faults, keep, baseline] = (['faults', 'keep', 'baseline'] as const).map((flag) => flags.get(flag))
  const paths = [faults, keep, baseline].flatMap((path) => (path === undefined ? [] : resolve(toPath(path))))
  if (new Set(paths).size < paths.length)
    throw new UsageError('--faults, --keep and --baseline each need a path of their own.')
  return [faults && toPath(faults), keep && toPath(keep)]
}
