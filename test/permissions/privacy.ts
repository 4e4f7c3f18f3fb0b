const MANAGE = "owner admin manage";

export const routes = {
  "DELETE /conversations/{id}": MANAGE,
  "DELETE /users/{userId}": MANAGE,
  "POST /masking/try": MANAGE,
};
