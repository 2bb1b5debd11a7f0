import type { RowFault } from '../../core/faults.js'

export const BOUNDARY_FAULTS = {
  unmarked: {
    code: 'packing-leak',
    what: 'in which nothing restarts after EOS',
    cause: 'Documents are joined with EOS alone, so each attends to those before it in its row.',
    fix: "Restart position_ids at each document, or state the lengths.\nIf this EOS only ends a chat's turns, give { tokenizer }, or the id that ends a document as eosId. Rows of one chat each need no such check.",
  },
  positions: {
    code: 'packing-leak',
    what: "with positions that run on across a document's end",
    cause: 'The positions were counted over the whole row, after packing.',
    fix: 'Count them for each document, from the list that gives the lengths.',
  },
  attention: {
    code: 'packing-leak',
    what: "with an attention mask that reaches across a document's end",
    cause: 'Positions restart, but the mask is the plain causal one.',
    fix: 'Block attention between documents. In Megatron, set reset_attention_mask.',
  },
  label: {
    code: 'packing-leak',
    what: "with a label that crosses a document's end",
    cause: "One document's last token is trained to predict the first of the next, which has nothing to do with it.",
    fix: 'Set that label to -100. In Megatron, set eod_mask_loss.',
  },
  disagree: {
    code: 'boundary-mismatch',
    what: 'whose fields disagree on where documents start',
    cause: 'One was made before rows were cut, shifted or given BOS and EOS, and the other after.',
    fix: 'Build lengths and positions from one list, after truncation.',
  },
  lengths: {
    code: 'boundary-mismatch',
    what: 'with lengths that do not fit the tokens',
    cause: 'The lengths were taken before rows were cut, shifted or padded. An attention kernel does not check them.',
    fix: 'Build the offsets, from 0 to the number of tokens, and the greatest length from the finished rows.',
  },
} satisfies Record<string, RowFault>
