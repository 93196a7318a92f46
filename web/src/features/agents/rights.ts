import { useMe } from "@/features/account/queries";
import { useIsAdmin } from "@/features/workspace/queries";

/** Over an agent, a machine or a runtime. They decide what is offered; the server decides what is done. */
export function useRights({ owner_id }: { owner_id: string }) {
  const isOwner = useMe().id === owner_id;
  return { isOwner, canManage: useIsAdmin() || isOwner };
}
