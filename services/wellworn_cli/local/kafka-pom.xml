<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- Only lists the jars of the private broker. Nothing is built. -->
  <modelVersion>4.0.0</modelVersion>
  <groupId>wellworn</groupId>
  <artifactId>private-kafka</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>4.2.1</version>
    </dependency>
    <!-- Kafka's POM leaves out its logging, and it still uses slf4j 1.7. -->
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-slf4j-impl</artifactId>
      <version>2.25.5</version>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-core</artifactId>
      <version>2.25.5</version>
    </dependency>
  </dependencies>
</project>
