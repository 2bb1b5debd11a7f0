import { InputError } from '../../core/errors.js'
import { plural } from '../../core/numbers.js'
import type { Frame, Refusal } from './frames.js'
import type { Interpreter } from './interpreter.js'
import { lastLines } from './process.js'

export interface LoaderState {
  target: string
  interpreter: Interpreter
  /** How many items had come. */
  delivered: number
  /** The end of what Python printed. */
  output: string
}

const STATEFUL =
  "Return torchdata's StatefulDataLoader; with accelerate, set use_stateful_dataloader. If your trainer resumes by skipping batches, pass the number in args and skip them there."

function when({ delivered }: LoaderState): string {
  return delivered === 0 ? 'before its first batch' : `after ${plural(delivered, 'batch')}`
}

function printed({ output }: LoaderState, most?: number): string[] {
  const lines = lastLines(output, most)
  return lines.length === 0 ? [] : ['The last that it printed:', ...lines.map((line) => `  ${line}`)]
}

export function raised({ type, traceback }: Frame & { kind: 'error' }, state: LoaderState): InputError {
  const fixes: [applies: boolean, fix: string][] = [
    [
      traceback.includes('relative import with no known parent package'),
      "Name the module and not the file, as in pythonLoader('train.data:make_loader').",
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
  return new InputError(`${state.target} raised ${type} ${when(state)}.`, {
    evidence: [...traceback.trimEnd().split('\n'), ...printed(state, 5)],
    fix: fixes.find(([applies]) => applies)?.[1],
  })
}

export function died(how: string, state: LoaderState): InputError {
  return new InputError(`Python ended (${how}) while it ran ${state.target}, ${when(state)}.`, {
    evidence: printed(state),
    fix:
      how === 'SIGKILL'
        ? 'It probably ran out of memory. Use fewer workers, or a smaller shuffle buffer.'
        : `It ran under ${state.interpreter.description}, which must be Python 3.9 or later. Try the function there by itself.`,
  })
}

export function refused({ of, detail }: Frame & { kind: 'refusal' }, state: LoaderState): InputError {
  const { target } = state
  const words: Record<Refusal, [problem: string, fix: string]> = {
    name: [`${target} does not exist.`, `That file defines: ${detail || 'no function or class'}.`],
    loader: [
      `${target} gave a value of the type ${detail}, which is no loader.`,
      'Return a DataLoader or a dataset, or yield batches.',
    ],
    mapping: [
      `${target} gave a mapping (${detail}), which is no loader.`,
      'Return one split of it. If it is one batch, return [batch].',
    ],
    item: [
      `${target} yielded a value of the type ${detail} ${when(state)}, which is no batch.`,
      'Return one loader, whose batches are mappings, tuples or tensors.',
    ],
    columns: [
      `${target} yielded a tuple of ${detail} ${when(state)}, which does not fit the option columns.`,
      'Give one name for each part.',
    ],
    stateless: [`${target} cannot be resumed: it gave a value of the type ${detail}.`, STATEFUL],
    short: [`${target} ended ${when(state)}, so it cannot be resumed after ${detail}.`, 'Give a smaller resumeAfter.'],
  }
  const [problem, fix] = words[of]
  return new InputError(problem, { fix })
}
