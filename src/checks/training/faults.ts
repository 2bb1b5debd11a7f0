import { paddingMask } from '../../batches/batch.js'
import { statementsOf } from '../../batches/documents.js'
import type { Description } from '../../benchmarks/pytorch/protocol.js'
import type { RowFault } from '../../core/faults.js'
import type { Advice } from '../../core/report.js'
import type { Layout } from './layout.js'

export const ROWS_MIX: RowFault = {
  code: 'attention-leak',
  what: 'whose output depends on other rows of the batch',
  cause:
    'A layer works along the axis of the rows: attention without batch_first, a view in place of a transpose, or batch normalisation.',
  fix: 'Check the order of the axes wherever the model reshapes or attends. The other probes need this mended first.',
}

const LEAK = { code: 'attention-leak', what: 'in which a packed document sees the one before it' } as const

export const LEAK_WITH_CACHE: RowFault = {
  ...LEAK,
  what: 'in which a packed document sees the one before it, if the cache is left on',
  severity: 'warning',
  cause:
    "The model's config has use_cache on, and with a cache transformers ignores restarting positions.\nTrainer and TRL turn it off. A loop that calls model(**batch) does not.",
  fix: 'Set model.config.use_cache = False, in training too. Or return your trainer or your loss function, to have that judged.',
}

export function leakFault({ batch }: Layout, { attention, hasFunction }: Description): RowFault {
  const kinds = statementsOf(batch).flatMap(({ kind, starts }) => (starts.some(({ size }) => size > 0) ? kind : []))
  const mask = paddingMask(batch)
  const advice = (): Advice => {
    if (attention === null)
      return {
        cause: 'The model takes no notice of where the batch says that documents start.',
        fix: 'Build a block-diagonal attention mask from that field, or give the lengths to a kernel that takes them.',
      }
    if (mask?.rows.some((row) => Array.from(row).some((value) => value > 1)))
      return {
        cause: 'transformers reads every number in an attention mask as 1.',
        fix: 'Leave the mask out, and give position_ids that restart at each document.',
      }
    if (mask && kinds.includes('positions'))
      return {
        cause: `Beside ${mask.name}, transformers ignores restarting positions.`,
        fix: `Leave ${mask.name} out of packed batches.`,
      }
    if (!kinds.includes('positions'))
      return {
        cause: `Under ${attention} attention, transformers finds documents only by their positions.`,
        fix: 'Give position_ids that restart at each document, and no attention_mask.',
      }
    return {
      cause: `${hasFunction ? 'The call leaves use_cache on, drops position_ids or adds a mask. Or this' : 'This'} architecture ignores restarting positions under ${attention} attention, as recurrent layers do.`,
      fix: 'Pass position_ids with use_cache=False. Otherwise give a block-diagonal 4D mask, use flash attention with the lengths, or do not pack.',
    }
  }
  return { ...LEAK, ...advice() }
}

export const SEES_THE_FUTURE: RowFault = {
  code: 'sees-the-future',
  what: 'in which a position sees later tokens',
  cause:
    'Attention is not causal: the model is an encoder, its mask is off by one, or a 4D mask has replaced the causal one.\nThe loss will fall fast, and the model will not be able to generate.',
  fix: 'Set is_causal or is_decoder. A 4D mask must be causal itself, and hold 0 and a large negative number, or be of bool.',
}

const PADDING = { code: 'padding-changes-output', what: 'whose real tokens see the padding' } as const

export function paddingFault({ batch, rows }: Layout, row: number): RowFault {
  const isMarked = paddingMask(batch)?.rows[row]![rows[row]!.padding[0]!] === 0
  return isMarked
    ? {
        ...PADDING,
        cause: 'The attention mask does not reach the model, or a layer such as a convolution ignores it.',
        fix: 'Pass the mask to the model and to each layer, or pad on the right.',
      }
    : {
        ...PADDING,
        cause: 'No attention mask marks this padding.',
        fix: 'Give a mask with 0 there, or pad on the right.',
      }
}

export const PADDING_SHIFTS: RowFault = {
  code: 'padding-changes-output',
  what: 'whose output depends on how much padding comes first',
  cause: 'The model has absolute positions, and counts the padding on the left among them.',
  fix: 'Pad on the right, or give position_ids of attention_mask.cumsum(-1) - 1.',
}

const loss = (what: string, cause: string, fix: string): RowFault => ({ code: 'loss-mismatch', what, cause, fix })
const OWN_LOSS = 'If your loop computes the loss itself, return that function beside the module.'

export const LOSS_FAULTS = {
  twice: loss(
    'trained to predict the token after next',
    'The labels are shifted a second time: by the loader and the model, or by the model and the loop.',
    `Shift once. transformers shifts labels itself, and takes shifted ones as shift_labels.\n${OWN_LOSS}`,
  ),
  unshifted: loss(
    'trained to copy the input',
    'Neither the loader nor the loss shifts the labels.',
    'Compare logits[:, :-1] with labels[:, 1:].',
  ),
  dropped: loss(
    'with a label that the loss ignores',
    "The loss has another ignore value than the batch, such as a pad id that is also EOS's.",
    "Give the loss the batch's ignore value, and mask padding by its position.",
  ),
  filled: loss(
    'in which ignored labels are trained, all as one token',
    "The loss has another ignore value than the batch, or the batch's value is clamped or used as an index.",
    "Give the loss the batch's ignore value as ignore_index.",
  ),
  unmasked: loss(
    'trained where the batch has no label',
    'The loss takes its targets from the ids, or never gets the loss mask.',
    'Compute it from the labels, and set those to -100 wherever the mask is 0.',
  ),
  other: loss(
    'trained on other targets than their labels',
    'Logits and labels are cut, flattened or masked differently, or the loss is no cross-entropy.',
    'Compute cross_entropy(logits.flatten(0, 1), labels.flatten()) on tensors of the same rows and positions.',
  ),
  uneven: loss(
    'whose tokens are weighed unevenly',
    'A softmax comes before the cross-entropy, or the loss weighs tokens by their probability or their class.',
    'Give the loss raw logits. If the weights are meant, set loss: false.',
  ),
  refused: loss(
    'with a label that the loss takes for a token that does not exist',
    'The loss has another ignore value than the batch, or the vocabulary is too small for a label.',
    "Use one ignore value in both. torch's and transformers' is -100.",
  ),
  diluted: loss(
    'whose loss is averaged over ignored positions too',
    'The sum is divided by the number of all positions, so a batch with more padding or prompt trains less.',
    'Divide by the number of trained labels.',
  ),
  cutOff: loss(
    'whose loss trains no weight',
    'The loss was detached, made anew from a number, or computed without gradients.',
    'Return the tensor that the cross-entropy gave.',
  ),
  further: {
    ...loss(
      'whose loss has a large term beside the cross-entropy',
      'A regulariser or a further head, as for predicting several tokens, adds to the loss.',
      'If it is meant, nothing: the targets are right. Otherwise take it out.',
    ),
    severity: 'warning' as const,
  },
  value: loss(
    'whose loss is not the cross-entropy of their logits and labels',
    'The loss is scaled up, or is of another kind.',
    'Return the mean or the sum of the cross-entropy. If the difference is meant, set loss: false.',
  ),
}

export const NO_LOSS: Advice = {
  cause: 'The module returns no loss, or the logits behind it cannot be found. A second shift would go unseen.',
  fix: 'Return your loss or step function beside the module, and let the module return its logits or have an lm_head.',
}
