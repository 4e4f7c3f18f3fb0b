/** The shape of a BCP 47 tag. It ends up in judges' prompts, so nothing else passes for one. */
export const LANGUAGE_TAG = /^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8}){0,4}$/;
