import type { RowFault } from '../../core/faults.js'

export const NO_QUESTION: RowFault = {
  code: 'role-order',
  what: 'without a user turn',
  cause: 'The question was lost, or was put into the system message. The model is asked nothing.',
  fix: 'End the prompt with a user turn, or drop the row.',
}

export const ENDS_WITH_ANSWER: RowFault = {
  code: 'ends-with-answer',
  what: "ending with the assistant's answer",
  cause:
    'Rows for fine-tuning were taken as prompts, or the answer was not cut off. The model is rewarded for repeating what it has just read.',
  fix: `Remove the last assistant turn. If it is a start for the model to continue, mark it with "prefix": true.`,
}

export const NO_GROUND_TRUTH: RowFault = {
  code: 'empty-text',
  what: 'with an empty ground truth',
  cause:
    'The answer could not be extracted, or a join lost it. Every attempt then gets the same reward, or one that gives no answer wins.',
  fix: 'Fill it in, or drop the row. If the reward is computed from another column, name that in groundTruth.',
}

export const CONFLICT: RowFault = {
  code: 'conflicting-answers',
  what: 'with another ground truth than the same prompt had before',
  cause:
    'One of the two is wrong, or what told the prompts apart was lost. An answer is rewarded in one row and punished in the other.',
  fix: 'Keep the row that is right. If both are, keep one and list both answers in it.',
}

export const OVER_LIMIT: RowFault = {
  code: 'prompt-truncated',
  what: 'over the limit for prompts',
  cause: 'A trainer drops such a prompt, stops at it, or cuts it and rewards the answer to half a question.',
  fix: "Raise your trainer's limit and maxLength, or drop or shorten such rows.",
}

export const FILLS_MODEL: RowFault = {
  code: 'longer-than-model',
  what: 'leaving the model no room to answer',
  cause: 'The prompt alone takes all the positions that the model has.',
  fix: "Drop or shorten such rows, and give your trainer's limit for prompts as maxLength.",
}

export const DOUBLE_BOS: RowFault = {
  code: 'double-bos',
  what: 'starting with BOS twice',
  cause: 'The text was rendered with a chat template already, and the tokenizer adds its own BOS to plain text.',
  fix: 'Store the messages, or remove BOS from the start of the text.',
}
