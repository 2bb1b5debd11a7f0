import { InputError } from '../../core/errors.js'
import { checkArgument, checkOptions, is, oneOf, rule } from '../../core/options.js'
import { isRecord } from '../../core/values.js'
import { toPath } from '../../io/paths.js'
import { withParts, type Model } from '../model.js'
import { howToGet, placementOf } from './devices.js'
import { findModel, type ModelFiles } from './files.js'
import { fixedSize, planInputs, setting, type Signature } from './inputs.js'
import { ModelProcess, RuntimeFailure } from './process.js'
import type { Device } from './protocol.js'
import { OnnxStepper, type OnnxParts } from './stepper.js'

export interface OnnxModelOptions {
  /** Default: `auto`, the first of `cuda`, `webgpu` and `cpu` that really runs the model. */
  device?: Device | 'auto'
  /** 0 or 1 for each input that is not filled in by itself, by its name. */
  fill?: Record<string, 0 | 1>
}

/** A model to benchmark. It holds no memory: each benchmark loads it anew. */
export interface OnnxModel extends Model {
  /** The one that ran a trial pass, by ONNX Runtime's profile. */
  readonly device: Device
}

export const MODEL_RULES = {
  device: oneOf('cpu', 'cuda', 'webgpu', 'auto'),
  fill: rule(
    'an object of input names, each with 0 or 1',
    (value) => isRecord(value) && Object.values(value).every((each) => each === 0 || each === 1),
  ),
}

/** A model from an .onnx file, a folder or `hf://owner/name`. One small pass shows that it runs, and where. */
export async function onnxModel(source: string | URL, options: OnnxModelOptions = {}): Promise<OnnxModel> {
  checkArgument('onnxModel', 'source', source, is.path)
  checkOptions('onnxModel', options, MODEL_RULES)
  const { device = 'auto', fill = {} } = options
  const files = await findModel(toPath(source))

  const passedOver: string[] = []
  for (const candidate of device === 'auto' ? (['cuda', 'webgpu'] as const) : []) {
    const parts = await tryOn(candidate, files, fill)
    if (!('problem' in parts) && !parts.emulated) return modelOf(parts, passedOver)
    passedOver.push('problem' in parts ? parts.problem : 'The device webgpu is only emulated.')
  }
  const parts = await tryOn(device === 'auto' ? 'cpu' : device, files, fill)
  if (!('problem' in parts)) return modelOf(parts, passedOver)
  throw new InputError(parts.problem, { location: { file: files.name }, ...parts.details })
}

function modelOf(parts: OnnxParts, passedOver: string[]): OnnxModel {
  const { name, device, notes } = parts
  if (passedOver.length > 0) notes.unshift(`auto chose ${device}. ${passedOver.join(' ')}`)
  if (parts.emulated)
    notes.push('webgpu is emulated on the CPU by SwiftShader here, so these figures are not those of a GPU.')
  return withParts({ name, device }, parts)
}

interface Unfit {
  problem: string
  details: { evidence?: string; fix: string }
}

const NO_DEVICE =
  /adapter|ExecutionProvider_Cuda|CUDA failure|shared library|backend not found|no available backend|is unsupported/i
const INSTALL =
  'Run `npm install --save-dev onnxruntime-node@latest`. To leave out its download of CUDA libraries, set ONNXRUNTIME_NODE_INSTALL=skip.'

async function tryOn(device: Device, files: ModelFiles, fill: Signature['fill']): Promise<OnnxParts | Unfit> {
  const host = new ModelProcess()
  let loaded = false
  try {
    const runtime = await host.ask('load', { file: files.file, device, profile: true })
    if (!runtime)
      throw new InputError('onnxModel needs the package onnxruntime-node, which is not installed.', { fix: INSTALL })
    const { version, inputs } = runtime
    if (!inputs)
      throw new InputError(`onnxruntime-node ${version} is too old: it does not tell the shapes of inputs.`, {
        fix: INSTALL,
      })
    loaded = true
    const signature = { ...files, inputs, fill }
    const fixed = fixedSize(signature)
    const { batchSize = 1, sequenceLength = 8 } = fixed
    await host.ask('prepare', planInputs(signature, { batchSize, sequenceLength }))
    await host.ask('pass', null)
    const profile = await host.ask('profile', null)
    const { refusal, ...placement } = placementOf(device, profile.nodes)
    const parts: OnnxParts = {
      ...signature,
      ...placement,
      device,
      runtime: `onnxruntime-node ${version}`,
      modes: ['forward'],
      fixed,
      positions: setting(signature, 'max_position_embeddings', 'n_positions'),
      emulated: device === 'webgpu' && profile.emulated,
      load: (_, signal) => new OnnxStepper(parts, signal),
    }
    if (!refusal) return parts
    const fix = `Export it in float32 or float16, for which ${device} has kernels, or ask for device: 'cpu'.`
    return { problem: `The model does not really run on ${device}: ${refusal}.`, details: { fix } }
  } catch (error) {
    if (!(error instanceof RuntimeFailure)) throw error
    const unfit = (problem: string, fix: string): Unfit => ({ problem, details: { evidence: error.message, fix } })
    if (error.outOfMemory)
      return unfit(`The model does not fit in the memory of ${device}.`, 'Use a smaller or a quantized one.')
    if (loaded)
      return unfit(
        `A trial pass failed on ${device}.`,
        "Put the model's config.json beside it, and check that it takes token ids with an empty cache.",
      )
    return device !== 'cpu' && NO_DEVICE.test(error.message)
      ? unfit(`The device ${device} is not available.`, `${howToGet(device)} Or ask for device: 'cpu'.`)
      : unfit(
          `ONNX Runtime cannot load the model on ${device}.`,
          'Check that the file is whole, with its external data beside it, and that onnxruntime-node is recent.',
        )
  } finally {
    await host.stop()
  }
}
