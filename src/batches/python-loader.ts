import { createContext, letTimersRun, type RunContext } from '../core/context.js'
import type { Chunks, Entry, LoaderFacts } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { createHandle, type Handle } from '../core/handle.js'
import { plural } from '../core/numbers.js'
import { checkArgument, checkOptions, is, wholeFrom } from '../core/options.js'
import { fold } from '../io/arrays/field-names.js'
import { hasDims } from '../io/arrays/tensor.js'
import { died, raised, refused, STATEFUL, type BridgeState, type Refusals } from '../io/python/failures.js'
import { readFrames } from '../io/python/frames.js'
import { PYTHON_RULES, startBridge, targetOf, type PythonOptions, type Target } from '../io/python/target.js'
import type { BatchSettings } from './batch.js'
import { BATCH_RULES, checkFieldNames } from './batches.js'

export interface PythonLoaderOptions extends BatchSettings, PythonOptions {
  /** Names for the parts of a tuple, in order. */
  columns?: readonly string[]
  /** Takes `state_dict()` after so many batches, and gives what follows `load_state_dict` in a new process. */
  resumeAfter?: number
}

const REFUSALS: Refusals = (detail, when) => ({
  loader: [
    `gave a value of the type ${detail}, which is no loader.`,
    'Return a DataLoader or a dataset, or yield batches.',
  ],
  mapping: [
    `gave a mapping (${detail}), which is no loader.`,
    'Return one split of it. If it is one batch, return [batch].',
  ],
  item: [
    `yielded a value of the type ${detail} ${when}, which is no batch.`,
    'Return one loader, whose batches are mappings, tuples or tensors.',
  ],
  columns: [
    `yielded a tuple of ${detail} ${when}, which does not fit the option columns.`,
    'Give one name for each part.',
  ],
  stateless: [`cannot be resumed: it gave a value of the type ${detail}.`, STATEFUL],
  short: [`ended ${when}, so it cannot be resumed after ${detail}.`, 'Give a smaller resumeAfter.'],
})

/** What the iterable of a Python function yields. Each reading starts Python, and stops it again. */
export function pythonLoader<T extends object = Record<string, unknown>>(
  target: string,
  options: PythonLoaderOptions = {},
): Handle<T> {
  checkArgument('pythonLoader', 'the target', target, is.string)
  checkOptions('pythonLoader', options, {
    ...PYTHON_RULES,
    columns: is.strings,
    resumeAfter: wholeFrom(0),
    ...BATCH_RULES,
  })
  checkFieldNames('pythonLoader', options)
  const found = loaderAt(target, options)
  const { fields, padId, ignoreIndex } = options
  return createHandle({
    description: found.description,
    traits: { fields, padId, ignoreIndex, inPython: true, partNames: options.columns },
    fingerprint: () => Promise.resolve(undefined),
    read: (context) => read(found, options, context) as Chunks<T>,
  })
}

function loaderAt(target: string, options: PythonLoaderOptions): Target {
  return targetOf('pythonLoader', target, options, 'train/data.py:make_loader')
}

/** The function's parameters, how many batches it gives up to `most`, and whether its loader can be resumed. */
export async function inspectLoader(
  target: string,
  options: PythonLoaderOptions,
  offered: Record<string, unknown>,
  most: number,
): Promise<{ parameters: string[]; batches: number; isStateful: boolean }> {
  const { value } = await run(loaderAt(target, options), { ...options, args: offered }, createContext(), {
    inspect: most,
  }).next()
  return JSON.parse(value as string) as never
}

async function* read(target: Target, options: PythonLoaderOptions, context: RunContext): Chunks<unknown> {
  const { resumeAfter } = options
  const state = resumeAfter ? yield* run(target, options, context, { saveAfter: resumeAfter }) : undefined
  yield* run(target, options, context, { state })
}

/** One Python process. With `saveAfter` or `inspect` it yields nothing, and returns the loader's state or what it found. */
async function* run(
  target: Target,
  options: PythonLoaderOptions,
  context: RunContext,
  checkpoint: { saveAfter?: number; state?: string; inspect?: number },
): AsyncGenerator<Entry<unknown>[], string | undefined> {
  const { signal } = context
  const fields = context.columns?.map(fold) ?? null
  // A step of the user's that follows asks for all fields, and has to be timed from this side.
  const timed = context.timed === 'loader'
  const count = (timed && fields && context.counted) || null
  const whySent = count ? 'The ids of these batches cannot be counted in Python' : 'A map or filter follows the loader'

  signal?.throwIfAborted()
  const request = { ...checkpoint, columns: options.columns ?? null, fields, count }
  const { running, interpreter } = startBridge(target, options, request)
  const kill = (): void => running.kill()
  signal?.addEventListener('abort', kill)
  let batch = checkpoint.state === undefined ? 0 : options.resumeAfter!
  let loader: LoaderFacts | undefined
  const stopped = async (): Promise<BridgeState> => {
    await running.stop()
    const when = batch === 0 ? 'before its first batch' : `after ${plural(batch, 'batch')}`
    return { target, interpreter, when, output: running.output }
  }
  try {
    for await (const frame of readFrames(running.stdout)) {
      await letTimersRun(signal)
      if (frame.kind === 'end') return undefined
      if (frame.kind === 'state') return frame.state
      if (frame.kind === 'error') throw raised(frame, await stopped())
      if (frame.kind === 'refusal') throw refused(frame, await stopped(), REFUSALS)
      if (frame.kind === 'loader') loader = frame.facts
      if (frame.kind === 'passed') batch++
      if (frame.kind === 'item') {
        if (fields) refuseLongTuple(frame.value, batch)
        if (timed) context.notes.add(`${whySent}, so the time includes sending each batch to Node.`)
        yield [{ value: frame.value, location: { batch: batch++ }, loader }]
      }
      if (frame.kind !== 'timings') continue
      if (frame.timings.length > 0) context.notes.add('Timed inside Python.')
      for (let i = 0; i < frame.timings.length; i += 3) {
        const [ms, tokens, real] = frame.timings.slice(i, i + 3) as [number, number, number | null]
        yield [{ value: {}, location: { batch: batch++ }, loader, timing: { ms, tokens, real: real ?? undefined } }]
      }
    }
    signal?.throwIfAborted()
    const ending = await stopped()
    throw died(await running.ended, ending)
  } finally {
    await running.stop()
    signal?.removeEventListener('abort', kill)
  }
}

function refuseLongTuple(value: unknown, batch: number): void {
  if (!Array.isArray(value) || value.length <= 2 || !value.every(hasDims)) return
  throw new InputError(`This batch is a tuple of ${value.length} tensors, and nothing says which is which.`, {
    location: { batch },
    fix: "Name them in order: pythonLoader(target, { columns: ['input_ids', 'attention_mask', 'labels'] }).",
  })
}
