import { InputError } from '../../core/errors.js'
import type { Frame } from './frames.js'
import type { Interpreter } from './interpreter.js'
import { lastLines } from './process.js'
import type { Target } from './target.js'

export interface BridgeState {
  target: Target
  interpreter: Interpreter
  /** How far it had come: `after 3 batches`. */
  when: string
  /** The end of what Python printed. */
  output: string
}

/** The words for each kind of refusal. A problem follows the target's name. */
export type Refusals = (detail: string, when: string) => Record<string, [problem: string, fix: string]>

export const STATEFUL =
  "Return torchdata's StatefulDataLoader; with accelerate, set use_stateful_dataloader. If your trainer resumes by skipping batches, pass the number in args and skip them there."

function printed({ output }: BridgeState, most?: number): string[] {
  const lines = lastLines(output, most)
  return lines.length === 0 ? [] : ['The last that it printed:', ...lines.map((line) => `  ${line}`)]
}

export function raised(
  { type, traceback }: Frame & { kind: 'error' },
  state: BridgeState,
  otherFix?: string,
): InputError {
  const fixes: [applies: boolean, fix: string][] = [
    [
      traceback.includes('relative import with no known parent package'),
      `Name the module and not the file, as in ${state.target.caller}('train.data:${state.target.name}').`,
    ],
    [
      type === 'ModuleNotFoundError',
      `It ran under ${state.interpreter.description}. Install the module there, or give { python: 'path/to/python' }.`,
    ],
    [traceback.includes("no attribute 'dl_state_dict'"), STATEFUL],
    [type === 'SystemExit', "Keep argument parsing and training under if __name__ == '__main__'."],
    [
      /missing \d+ required .*argument|unexpected keyword/.test(traceback),
      'Its keywords are given as { args: { … } }.',
    ],
  ]
  return new InputError(`${state.target.description} raised ${type} ${state.when}.`, {
    evidence: [...traceback.trimEnd().split('\n'), ...printed(state, 5)],
    fix: fixes.find(([applies]) => applies)?.[1] ?? otherFix,
  })
}

export function died(how: string, state: BridgeState): InputError {
  return new InputError(`Python ended (${how}) while it ran ${state.target.description}, ${state.when}.`, {
    evidence: printed(state),
    fix:
      how === 'SIGKILL'
        ? 'It probably ran out of memory. Use fewer workers, or a smaller shuffle buffer.'
        : `It ran under ${state.interpreter.description}, which must be Python 3.9 or later. Try the function there by itself.`,
  })
}

export function refused({ of, detail }: Frame & { kind: 'refusal' }, state: BridgeState, words: Refusals): InputError {
  const [problem, fix] =
    of === 'name'
      ? ['does not exist.', `That file defines: ${detail || 'no function or class'}.`]
      : words(detail, state.when)[of]!
  return new InputError(`${state.target.description} ${problem}`, { fix })
}
