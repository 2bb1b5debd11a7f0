import { plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import type { Device, RanNode } from './protocol.js'

const PROVIDERS: Record<Device, string> = {
  cpu: 'CPUExecutionProvider',
  cuda: 'CUDAExecutionProvider',
  webgpu: 'WebGpuExecutionProvider',
}

/** What to do about a missing device, on a platform such as `linux/x64`. */
export function howToGet(device: Exclude<Device, 'cpu'>, platform = `${process.platform}/${process.arch}`): string {
  if (device === 'webgpu') return 'Install a driver for the GPU. On Linux that is a Vulkan driver, with libvulkan1.'
  if (platform !== 'linux/x64')
    return `onnxruntime-node has CUDA only for Linux x64, and this is ${platform}. Try device: 'webgpu'.`
  return (
    'Install an NVIDIA driver, CUDA 13 and cuDNN 9, and let the install script of onnxruntime-node download its CUDA provider. ' +
    'Its README names CUDA 12: ldd on libonnxruntime_providers_cuda.so shows which your copy needs.'
  )
}

/** The operators that take nearly all of a language model's time. */
const HEAVY = /MatMul|Gemm|Attention|Conv|Einsum|MoE|LSTM|GRU/

export interface Placement {
  /** How many nodes ran on the device, and how many ONNX Runtime left to the CPU. */
  nodes: { onDevice: number; elsewhere: number }
  /** Why this does not count as a run on the device, if so. */
  refusal: string | undefined
  notes: string[]
  /** That of most matrix products. */
  precision: string
}

const TYPE_NAMES: Record<string, string> = { float: 'float32', double: 'float64', mlfloat16: 'float16' }

function precisionOf(nodes: RanNode[]): string {
  const heavy = nodes.filter(({ operator }) => HEAVY.test(operator))
  const types = (heavy.length > 0 ? heavy : nodes).map(({ operator, type = 'an unknown precision' }) =>
    /Integer|Quant|QLinear|^Q[A-Z]/.test(operator) ? 'int8' : (TYPE_NAMES[type.toLowerCase()] ?? type),
  )
  const countOf = (type: string): number => types.filter((each) => each === type).length
  return [...new Set(types)].sort((a, b) => countOf(b) - countOf(a))[0] ?? 'an unknown precision'
}

/** Where the nodes of a profiled pass ran. ONNX Runtime gives the CPU whatever a device has no kernel for. */
export function placementOf(device: Device, ran: RanNode[]): Placement {
  const nodes = ran.filter(({ operator }) => !operator.startsWith('Memcpy'))
  const on = nodes.filter(({ provider }) => provider === PROVIDERS[device]).map(({ operator }) => operator)
  const off = nodes.filter(({ provider }) => provider !== PROVIDERS[device]).map(({ operator }) => operator)
  const [heavyOn, heavyOff] = [on, off].map((operators) => operators.filter((each) => HEAVY.test(each))) as [
    string[],
    string[],
  ]
  const names = (operators: string[]): string => listSome([...new Set(operators)].sort(), 8)

  let refusal: string | undefined
  if (heavyOff.length > heavyOn.length)
    refusal = `${heavyOff.length} of its ${plural(heavyOff.length + heavyOn.length, 'matrix product')} ran on the CPU (${names(heavyOff)})`
  else if (on.length === 0 && device !== 'cpu') refusal = 'all of its nodes ran on the CPU'
  return {
    nodes: { onDevice: on.length, elsewhere: off.length },
    refusal,
    precision: precisionOf(nodes),
    notes:
      off.length > 0
        ? [`${on.length} of ${plural(nodes.length, 'node')} ran on ${device}, and the rest on the CPU: ${names(off)}.`]
        : [],
  }
}
