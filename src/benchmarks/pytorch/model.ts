import { fileURLToPath } from 'node:url'
import { UsageError } from '../../core/errors.js'
import { checkArgument, checkOptions, is, rule } from '../../core/options.js'
import { kindOf } from '../../core/values.js'
import { KNOWN } from '../../io/arrays/field-names.js'
import { PythonCalls } from '../../io/python/calls.js'
import { PYTHON_RULES, targetOf, type PythonOptions } from '../../io/python/target.js'
import { isModel, modelParts, withParts, type Model, type ModelParts } from '../model.js'
import { explain } from './failures.js'
import type { Calls, Description } from './protocol.js'
import { TorchStepper } from './stepper.js'

type Accelerator = 'cuda' | 'xpu' | 'mps'

export interface PythonModelOptions extends PythonOptions {
  /** Default: `auto`. A model stays on the accelerator that its function chose, or else goes to the first that there is. */
  device?: 'auto' | 'cpu' | Accelerator | `${Accelerator}:${number}`
}

/** A PyTorch model to time or to probe. It holds no memory: each check starts Python anew. */
export interface PythonModel extends Model {
  /** The one that holds its weights. */
  readonly device: 'cpu' | Accelerator
  readonly runtime: 'torch'
}

export interface TorchParts extends ModelParts {
  description: Description
  /** `fix` is asked for one when the user's code raises an error. */
  start: (signal: AbortSignal | undefined, fix: () => string | undefined) => PythonCalls<Calls>
}

const PACKAGE = fileURLToPath(new URL('./llm_data_torch', import.meta.url))

export const TORCH_DEVICE = rule(
  "'auto', 'cpu', 'cuda', 'xpu' or 'mps', perhaps with a number, as in 'cuda:1'",
  (value) => typeof value === 'string' && /^(auto|cpu|(cuda|xpu|mps)(:\d+)?)$/.test(value),
)

export function isPythonModel(value: unknown): value is PythonModel {
  return isModel(value) && 'start' in modelParts('', value)
}

export function torchParts(caller: string, value: unknown): TorchParts {
  if (isPythonModel(value)) return modelParts(caller, value) as TorchParts
  const got = isModel(value) ? 'an ONNX model, which has no loss' : kindOf(value)
  throw new UsageError(`${caller}: expected a model from pythonModel(), but got ${got}.`)
}

/** The model that a Python function returns. It is loaded once now, to see that it loads, and where. */
export async function pythonModel(target: string, options: PythonModelOptions = {}): Promise<PythonModel> {
  checkArgument('pythonModel', 'the target', target, is.string)
  checkOptions('pythonModel', options, { ...PYTHON_RULES, device: TORCH_DEVICE })
  const found = targetOf('pythonModel', target, options, 'train/model.py:make_model')
  const request = { package: PACKAGE, device: options.device ?? 'auto', names: KNOWN }
  const start: TorchParts['start'] = (signal, fix) =>
    new PythonCalls(found, options, request, (mishap, state) => explain(mishap, state, fix()), signal)

  const trial = start(undefined, () => undefined)
  const description = await trial.described.finally(() => trial.stop())
  const { device, hardware, version, positions } = description
  const name = found.description
  const parts: TorchParts = {
    name,
    device,
    runtime: `${hardware ? `${hardware}, ` : ''}torch ${version}`,
    modes: ['train', 'forward'],
    fixed: {},
    positions: positions ?? undefined,
    emulated: false,
    notes: device === 'cpu' && request.device === 'auto' ? ['auto chose cpu.'] : [],
    description,
    start,
    load: (mode, signal) => new TorchStepper(parts, start, mode, signal),
  }
  return withParts<PythonModel>({ name, device: device as PythonModel['device'], runtime: 'torch' }, parts)
}
