// SPDX-License-Identifier: MIT
/* Compiles only if libibverbs.h agrees with rdma-core's verbs.h. */
#include <infiniband/verbs.h>

#include "against.h"
#include "probe/worker/rdma/libibverbs.h"

SAME(IB_TRANSPORT_INFINIBAND, IBV_TRANSPORT_IB);
SAME(IB_LINK_ETHERNET, IBV_LINK_LAYER_ETHERNET);
SAME(IB_PORT_NEEDS_GRH, IBV_QPF_GRH_REQUIRED);
SAME(IB_RELIABLE_CONNECTED, IBV_QPT_RC);
SAME(IB_LOCAL_WRITE, IBV_ACCESS_LOCAL_WRITE);
SAME(IB_REMOTE_WRITE, IBV_ACCESS_REMOTE_WRITE);
SAME(IB_REMOTE_READ, IBV_ACCESS_REMOTE_READ);
SAME(IB_RDMA_WRITE, IBV_WR_RDMA_WRITE);
SAME(IB_RDMA_READ, IBV_WR_RDMA_READ);
SAME(IB_STATE_INIT, IBV_QPS_INIT);
SAME(IB_STATE_RECEIVING, IBV_QPS_RTR);
SAME(IB_STATE_SENDING, IBV_QPS_RTS);
SAME(IB_FOR_INIT, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
SAME(IB_FOR_RECEIVING, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			       IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
SAME(IB_FOR_SENDING, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT |
			     IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT);

#define SAME_PLACE(our_type, ours, their_type, theirs)                              \
	SAME(offsetof(struct our_type, ours), offsetof(struct their_type, theirs)); \
	SAME(sizeof(((struct our_type *)0)->ours), sizeof(((struct their_type *)0)->theirs))

/* The records that the worker makes must be whole. The exported ibv_query_port() stops at flags. */
SAME(sizeof(struct ib_gid), sizeof(union ibv_gid));
SAME(sizeof(struct ib_qp_request), sizeof(struct ibv_qp_init_attr));
SAME(sizeof(struct ib_qp_change), sizeof(struct ibv_qp_attr));
SAME(sizeof(struct ib_piece), sizeof(struct ibv_sge));
SAME(sizeof(struct ib_send), sizeof(struct ibv_send_wr));
SAME(sizeof(struct ib_completion), sizeof(struct ibv_wc));

SAME_PLACE(ib_device, transport_type, ibv_device, transport_type);
SAME_PLACE(ib_device, name, ibv_device, name);
SAME_PLACE(ib_context, poll_cq, ibv_context, ops.poll_cq);
SAME_PLACE(ib_context, post_send, ibv_context, ops.post_send);
SAME_PLACE(ib_mr, lkey, ibv_mr, lkey);
SAME_PLACE(ib_mr, rkey, ibv_mr, rkey);
SAME_PLACE(ib_qp, number, ibv_qp, qp_num);
SAME_PLACE(ib_port, active_mtu, ibv_port_attr, active_mtu);
SAME_PLACE(ib_port, gid_count, ibv_port_attr, gid_tbl_len);
SAME_PLACE(ib_port, lid, ibv_port_attr, lid);
SAME_PLACE(ib_port, link_layer, ibv_port_attr, link_layer);
SAME_PLACE(ib_port, flags, ibv_port_attr, flags);
SAME_PLACE(ib_path, gid, ibv_ah_attr, grh.dgid);
SAME_PLACE(ib_path, source_gid_index, ibv_ah_attr, grh.sgid_index);
SAME_PLACE(ib_path, hop_limit, ibv_ah_attr, grh.hop_limit);
SAME_PLACE(ib_path, lid, ibv_ah_attr, dlid);
SAME_PLACE(ib_path, is_global, ibv_ah_attr, is_global);
SAME_PLACE(ib_path, port, ibv_ah_attr, port_num);
SAME_PLACE(ib_qp_request, send_cq, ibv_qp_init_attr, send_cq);
SAME_PLACE(ib_qp_request, receive_cq, ibv_qp_init_attr, recv_cq);
SAME_PLACE(ib_qp_request, capacity, ibv_qp_init_attr, cap);
SAME_PLACE(ib_qp_request, type, ibv_qp_init_attr, qp_type);
SAME_PLACE(ib_qp_request, signal_all, ibv_qp_init_attr, sq_sig_all);
SAME_PLACE(ib_qp_change, mtu, ibv_qp_attr, path_mtu);
SAME_PLACE(ib_qp_change, remote_number, ibv_qp_attr, dest_qp_num);
SAME_PLACE(ib_qp_change, access, ibv_qp_attr, qp_access_flags);
SAME_PLACE(ib_qp_change, path, ibv_qp_attr, ah_attr);
SAME_PLACE(ib_qp_change, reads_out, ibv_qp_attr, max_rd_atomic);
SAME_PLACE(ib_qp_change, reads_in, ibv_qp_attr, max_dest_rd_atomic);
SAME_PLACE(ib_qp_change, port, ibv_qp_attr, port_num);
SAME_PLACE(ib_qp_change, timeout, ibv_qp_attr, timeout);
SAME_PLACE(ib_qp_change, retries, ibv_qp_attr, retry_cnt);
SAME_PLACE(ib_piece, length, ibv_sge, length);
SAME_PLACE(ib_piece, lkey, ibv_sge, lkey);
SAME_PLACE(ib_send, pieces, ibv_send_wr, sg_list);
SAME_PLACE(ib_send, piece_count, ibv_send_wr, num_sge);
SAME_PLACE(ib_send, opcode, ibv_send_wr, opcode);
SAME_PLACE(ib_send, remote_address, ibv_send_wr, wr.rdma.remote_addr);
SAME_PLACE(ib_send, rkey, ibv_send_wr, wr.rdma.rkey);
SAME_PLACE(ib_completion, status, ibv_wc, status);
SAME_PLACE(ib_completion, vendor_error, ibv_wc, vendor_err);
