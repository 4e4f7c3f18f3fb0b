import { ERROR_MEMBER, ERRORS_WITHOUT_DATA, LAMBDA_ERROR } from "./error-members.ts";
import { ERROR_WORD, EXCEPTION, SYSTEM_ERROR } from "./error-texts.ts";
import { ERROR_FLAG, EXIT_CODE, HTTP_STATUS, STATUS_WORD, SUCCESS_FALSE } from "./statuses.ts";

/** The ways in which a result says that its call failed. The first that has a verdict decides. */
export const RECOGNISERS = [
  ERROR_FLAG,
  EXIT_CODE,
  SUCCESS_FALSE,
  HTTP_STATUS,
  STATUS_WORD,
  LAMBDA_ERROR,
  ERRORS_WITHOUT_DATA,
  ERROR_MEMBER,
  EXCEPTION,
  ERROR_WORD,
  SYSTEM_ERROR,
] as const;

export type RecogniserId = (typeof RECOGNISERS)[number]["id"];

/** An explicit flag always wins, so it is not among those that settings can switch off. */
export const OPTIONAL_RECOGNISERS: readonly RecogniserId[] = RECOGNISERS.flatMap((each) =>
  each === ERROR_FLAG ? [] : each.id,
);
