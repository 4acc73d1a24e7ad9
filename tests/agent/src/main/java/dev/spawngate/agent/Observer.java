package dev.spawngate.agent;

import com.google.protobuf.Message;

/** Is told what happens to an agent. */
interface Observer {
    /** Only streams that got a message are counted, so failed dials leave no gaps. */
    void opened(int streams);

    void received(Message envelope);

    void moved(String playerUuid, String from, String to);

    void closed(String code, String reason);
}
