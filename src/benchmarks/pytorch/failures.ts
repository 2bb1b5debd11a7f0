import type { Mishap } from '../../io/python/calls.js'
import { died, raised, refused, type BridgeState, type Refusals } from '../../io/python/failures.js'
import { OutOfMemory } from '../model.js'

/** As torch's allocators, cuBLAS, cuDNN and C++ say it. */
const NO_MEMORY =
  /OutOfMemoryError|^MemoryError|out of memory|can't allocate memory|not enough memory|ALLOC_FAILED|bad.alloc/im
const SMALLER = 'Use smaller batches, shorter sequences or a smaller model.'

const REFUSALS: Refusals = (detail) => ({
  device: [
    `cannot run: the device that was asked for is not available. ${detail}.`,
    "Install a build of torch for it and its driver, and check CUDA_VISIBLE_DEVICES. Or ask for device: 'cpu'.",
  ],
  model: [
    `gave no model, but a value of the type ${detail}.`,
    'Return a torch.nn.Module, a Trainer, (model, loss), or a dict of model and any of loss, step, optimizer and batch.',
  ],
  parameters: [
    `gave a function of (${detail}), and it is not known what to pass to it.`,
    'Take (model, batch), or name the parameters among model, batch, input_ids, output, logits, labels and optimizer.',
  ],
  criterion: [
    "gave one of torch's own losses, which does not say how your loop shifts and flattens.",
    'Return a function of (logits, labels) with those lines of your loop.',
  ],
  loss: [
    'gave a function that neither returns a loss nor calls backward().',
    'Return the loss as a tensor with one value.',
  ],
  frozen: ['has no weight to train.', "Let some require a gradient, or time it with mode: 'forward'."],
  output: [
    `gave a module whose output, of the type ${detail}, holds neither a loss nor logits.`,
    'Return your loss beside the module: return model, loss_function.',
  ],
  positions: [
    `gives no output for each position of a batch of ${detail}, so nothing can be watched.`,
    'Call the module once on the whole batch, and let it return the logits.',
  ],
  rearranged: [
    `feeds its module other ids than the batch has (${detail}), so its outputs cannot be matched to positions.`,
    'Move the cutting, splitting or masking into the loader, or give the batches as the module gets them. Only the last position may be cut off.',
  ],
})

export function explain(mishap: Mishap, state: BridgeState, fix?: string): Error {
  if (mishap.kind === 'refusal') return refused(mishap, state, REFUSALS)
  const error = mishap.kind === 'error' ? raised(mishap, state, fix) : died(mishap.how, state)
  const isOut =
    mishap.kind === 'error'
      ? NO_MEMORY.test(mishap.traceback)
      : mishap.how === 'SIGKILL' || NO_MEMORY.test(state.output)
  return isOut ? new OutOfMemory(error.problem, { ...error.details, fix: SMALLER }) : error
}
