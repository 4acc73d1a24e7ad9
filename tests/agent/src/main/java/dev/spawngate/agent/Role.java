package dev.spawngate.agent;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import spawnery.agent.v1alpha1.AgentServiceGrpc;
import spawnery.agent.v1alpha1.ProxyMessage;
import spawnery.agent.v1alpha1.ServerMessage;

/** Which of the two sessions an agent opens. */
enum Role {
    SERVER(AgentServiceGrpc.getServerSessionMethod(), ServerMessage.getDefaultInstance()),
    PROXY(AgentServiceGrpc.getProxySessionMethod(), ProxyMessage.getDefaultInstance());

    /** Takes bytes, so that a test can send what the .proto cannot say. */
    final MethodDescriptor<ByteString, ? extends Message> method;
    final Message emptyEnvelope;

    Role(MethodDescriptor<?, ? extends Message> typed, Message emptyEnvelope) {
        this.method = typed.toBuilder(new Verbatim(), typed.getResponseMarshaller()).build();
        this.emptyEnvelope = emptyEnvelope;
    }

    /** An envelope has one member for each type of content, so the type says where it goes. */
    Message wrap(Message content) {
        var member = emptyEnvelope.getDescriptorForType().getFields().stream()
            .filter(field -> field.getMessageType() == content.getDescriptorForType())
            .findFirst().orElseThrow();
        return emptyEnvelope.toBuilder().setField(member, content).build();
    }

    /** The content of an envelope of either role and direction, or null if it is empty or unknown. */
    static Object unwrap(Message envelope) {
        return envelope.getAllFields().values().stream().findFirst().orElse(null);
    }

    private static final class Verbatim implements MethodDescriptor.Marshaller<ByteString> {
        @Override
        public InputStream stream(ByteString bytes) {
            return bytes.newInput();
        }

        @Override
        public ByteString parse(InputStream bytes) {
            try {
                return ByteString.readFrom(bytes);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }
}
